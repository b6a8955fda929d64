"""One round for the open collections: fetch the likeliest authors, score, swap the tracked set, and read it."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.locks import lease_if_free
from groundswell.crawl.lookups import sources_with
from groundswell.crawl.tracking.asking import ask
from groundswell.crawl.tracking.questions import (
    AUTHOR,
    KINDS,
    MEMBER_COLUMNS,
    as_questions,
    askable,
    due,
    likeliest_first,
    swapped,
)
from groundswell.crawl.tracking.quota import Quota
from groundswell.crawl.tracking.records import drop_the_gone
from groundswell.crawl.tracking.summary import FetchCounts, Swap, Voices
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.results import read_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine, LocalEngine
from groundswell.stages import pipeline
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.collections.openings import open_collections
from groundswell.stages.collections.state import slice_files
from groundswell.stages.voices.current import current_voices
from groundswell.times import ALL_TIME, EPOCH

# Of each service's rate limit. Polls may spend all of it, so they come first, then tracking, then new authors.
LEFT_BY_FETCHING, LEFT_BY_TRACKING = 0.5, 0.2
log = logging.getLogger(__name__)


def follow_voices(settings: Settings, engine_for: Callable[[Stream], Engine] | None = None) -> Voices:
    """A whole round. It expects the collections to be up to date, and leaves them so."""
    fetched = fetch_authors(settings)
    if has_work(settings):
        stream = Stream.as_pinned(settings)
        engine = engine_for(stream) if engine_for else LocalEngine(settings.engine.workers)
        for name in ("collections", "voices"):
            log.info(pipeline.advance(name, stream, ALL_TIME, engine))
    return replace(track(settings, fetched.n_requests), fetched=fetched)


def has_work(settings: Settings) -> bool:
    return Lake.exists(settings) and bool(_followed(Stream.as_pinned(settings)))


def fetch_authors(settings: Settings) -> FetchCounts:
    """Spends up to half of the budget on histories and follow lists."""
    if not has_work(settings):
        return FetchCounts()
    stream, limits = Stream.as_pinned(settings), settings.tracking
    with lease_if_free(stream.lake, "tracking") as is_free:
        if not is_free:
            return FetchCounts()
        wanted = [_authors_of(stream, collection) for collection in _followed(stream)]
        kinds = list(KINDS if limits.max_follows else KINDS[:1])
        rows = due(settings, stream.lake, pl.concat(wanted), kinds, limits.refresh)
        # A refresh competes as if the author stood ten times lower, so that the top is renewed before the tail is met.
        place = pl.col("place") * pl.when(pl.col("read_until").is_null()).then(1).otherwise(10)
        rows = rows.sort(place, *AUTHOR, pl.col("kind").cast(pl.Enum(KINDS)))
        return _ask(stream, rows, "history", limits.max_requests // 2, LEFT_BY_FETCHING)


def track(settings: Settings, n_spent: int = 0) -> Voices:
    """Swaps the tracked set to the top of `voices`, and reads it with what is left of the budget after `n_spent`."""
    if not Lake.exists(settings):
        return Voices()
    stream, limits = Stream.as_pinned(settings), settings.tracking
    with lease_if_free(stream.lake, "tracking") as is_free:
        if not is_free:
            return Voices()
        drop_the_gone(stream.lake)
        top = pl.concat([contract("tracked").frame([]), *(_top_of(stream, row) for row in _followed(stream))])
        swap = _swap(stream.lake, top)
        rows = due(settings, stream.lake, top.rename({"rank": "place"}), ["history"], limits.every)
        # By how long each has waited, and the top a little more often, so that a small budget starves nobody.
        waited = (datetime.now(UTC) - pl.col("read_until").fill_null(EPOCH)).dt.total_seconds()
        rows = rows.sort(-waited / (1 + pl.col("place").log()), "place", *AUTHOR)
        tracked = _ask(stream, rows, "tracking", limits.max_requests - n_spent, LEFT_BY_TRACKING)
    if swap != Swap():
        pipeline.advance("collections", stream, ALL_TIME, LocalEngine(settings.engine.workers))
    return Voices(swap=swap, tracked=tracked)


def _followed(stream: Stream) -> list[Row]:
    """The open collections, or none if there is no source to ask or nothing to spend."""
    settings = stream.settings
    if not settings.tracking.max_requests or not any(sources_with(settings, kind) for kind in KINDS):
        return []
    return open_collections(stream)


def _posts_from(stream: Stream, collection: Row) -> pl.Expr:
    """Without a query nothing tells an author's other posts from those on the topic, so none is wanted."""
    now = datetime.now(UTC)
    start = max(collection["since"] or EPOCH, now - min(stream.settings.tracking.history, now - EPOCH))
    return pl.lit(start if collection["query"] else None, pl.Datetime("us", "UTC")).alias("posts_from")


def _authors_of(stream: Stream, collection: Row) -> pl.DataFrame:
    files = slice_files(stream.lake, "collection_posts", collection["collection"])
    parts = [read_slice(path, MEMBER_COLUMNS) for path in files]
    members = pl.concat([contract("collection_posts").empty().select(MEMBER_COLUMNS), *parts])
    ranking = current_voices(stream.lake, collection["collection"])
    return likeliest_first(members, ranking).with_columns(_posts_from(stream, collection))


def _top_of(stream: Stream, collection: Row) -> pl.DataFrame:
    """Authors who cannot be tracked, such as those of feeds, take no place."""
    ranking = current_voices(stream.lake, collection["collection"]).with_columns(_posts_from(stream, collection))
    top = askable(stream.settings, stream.lake, ranking.drop_nulls("posts_from"), "history").head(
        stream.settings.tracking.top
    )
    return contract("tracked").conform(top)


def _swap(lake: Lake, top: pl.DataFrame) -> Swap:
    current = StoreTable(lake, "tracked").scan().filter(pl.col("until").is_null()).collect()
    begun, ended = swapped(current, top, datetime.now(UTC))
    StoreTable(lake, "tracked").upsert(pl.concat([begun, ended]))
    before, after = (set(rows.select(AUTHOR).iter_rows()) for rows in (current, top))
    return Swap(len(after), len(after - before), len(before - after))


def _ask(stream: Stream, rows: pl.DataFrame, via: str, n_requests: int, reserve: float) -> FetchCounts:
    quota = Quota(n_requests, time.monotonic() + stream.settings.tracking.time_limit.total_seconds(), reserve)
    # A few questions need no request, but no service gets through many more than the budget.
    first = rows.filter(~pl.col("is_resting")).filter(pl.int_range(pl.len()).over("service") < 3 * n_requests)
    counts = ask(stream.settings, stream.lake, as_questions(first), via, quota)
    counts.is_behind |= first.height < rows.height
    return counts

"""Makes a scratch lake that ends at a past cut-off, and runs the stages on it. So no later post can bear on a night.

Results of earlier days are linked in, and the stages compute only what the missing posts change.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime
from os import fspath

import polars as pl
from deltalake import Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from groundswell.config import Settings
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import copy
from groundswell.lake.layout import day_of
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import read_current, table_files
from groundswell.lake.seal import read_seal, seal_folder
from groundswell.lake.streams import Stream, write_pin
from groundswell.paths import LakePath
from groundswell.stages import pipeline
from groundswell.stages.registry import stage, stage_names
from groundswell.times import midnight

# Every ranking is made again, since it may weigh words by the whole stream.
LAST_STAGE = "seeds"


def has_later_posts(stream: Stream, cutoff: datetime) -> bool:
    posts = StoreTable(stream.posts_lake, "posts")
    later = posts.scan([path for path in posts.files() if day_of(path) >= cutoff.date()])
    return not later.select("created_at").filter(pl.col("created_at") >= cutoff).head(1).collect().is_empty()


def first_posted(lake: Lake) -> pl.DataFrame:
    """Each current candidate's `collection` and `url`, and `created_at`, when any collection first saw it posted."""
    links = pl.concat(part.select("collection", "url", "created_at") for part in read_current(lake, "candidates"))
    return links.with_columns(pl.col("created_at").min().over("url"))


@contextmanager
def rewound(settings: Settings, cutoff: datetime) -> Iterator[Lake]:
    """The lake is gone afterwards."""
    stream = Stream.as_pinned(settings)
    if (seal := read_seal(stream.lake)) and cutoff < seal.before:
        raise LakeError(
            f"A night before {seal.before.date()} cannot be made as it was, because posts that it needs have expired."
        )
    with stream.lake.staging(is_local=True) as folder:
        place = stream.settings.lake.model_copy(update={"path": folder / "lake"})
        settings = stream.settings.model_copy(update={"lake": place})
        scratch = Lake.open(settings, create=True)
        write_pin(scratch, stream.pin)
        # The last day with posts is always made again, so that the events are replayed, and forget what came later.
        days = map(day_of, StoreTable(stream.posts_lake, "posts").files())
        last_day = max((day for day in days if day < cutoff.date()), default=cutoff.date())
        _link_results(stream.lake, scratch, max(last_day, seal.before.date()) if seal else last_day, cutoff)
        kept = _known_before(stream.lake, cutoff, seal.before if seal else None)
        for table in table_names():
            if contract(table).storage == "store":
                _link_store(stream, scratch, table, kept.get(table), cutoff)
        pipeline.run(pipeline.Request(settings, only=[LAST_STAGE]), say=lambda _: None)
        yield scratch


def _known_before(lake: Lake, cutoff: datetime, sealed_before: datetime | None) -> dict[str, pl.Expr]:
    """The rows to keep of the tables that posts have led to. What curators gave, and what links led to, stays."""
    urls = first_posted(lake).filter(pl.col("created_at") < cutoff)["url"].implode()
    is_by_hand = (pl.col("opened_by") == "hand") & (pl.col("event_id").is_null() | (pl.col("opened_at") <= cutoff))
    # Events open their collections again, because a stored row tells of later merges.
    is_sealed = pl.min_horizontal("until", "closed_at") <= sealed_before if sealed_before else pl.lit(False)
    return {
        "posts": pl.col("created_at") < cutoff,
        "found_posts": pl.col("created_at") < cutoff,
        "found_links": (pl.col("found_at") < cutoff) | (pl.col("origin") == "curator"),
        "tracked": pl.col("since") < cutoff,
        "pages": (pl.col("fetched_at") < cutoff) | pl.col("url").is_in(urls) | pl.col("final_url").is_in(urls),
        "openings": is_by_hand | is_sealed,
    }


def _link_results(lake: Lake, scratch: Lake, first_day: date, cutoff: datetime) -> None:
    """Of the days before `first_day`. The ledger goes first, so a run meanwhile only leaves work pending."""
    files = [*seal_folder(lake).glob("*"), *lake.folder("store", "event_checkpoints").glob("*")]
    # Counts are named by their posts, so those of later posts go unused. The others spare counting the look-back.
    files += [path for kind in ("stories", "counts") for path in lake.folder("cache", kind).glob("*")]
    for name in set(stage_names([LAST_STAGE])) - {LAST_STAGE}:
        rows, is_linked = Ledger(lake, name).read(), pl.col("window_start") < midnight(first_day)
        # A window that a person has released stays released, but is computed again.
        rows = rows.filter(is_linked | pl.col("release_reason").is_not_null(), pl.col("window_start") < cutoff)
        Ledger(scratch, name).record(
            rows.with_columns(input_version=pl.when(is_linked).then("input_version").otherwise(0))
        )
        for table in stage(name).tables:
            dated = ((path, path.parent.name.startswith("date=")) for path in table_files(lake, table))
            files += [path for path, is_dated in dated if not is_dated or day_of(path) < first_day]
    for path in files:
        with suppress(FileNotFoundError):
            _link(path, scratch.root / path.relative_to(lake.root))


def _link_store(stream: Stream, scratch: Lake, name: str, is_kept: pl.Expr | None, cutoff: datetime) -> None:
    """An author who is forgotten in any stream is forgotten in all."""
    streams = stream.lake.streams() if name == "forgotten" else {stream.lake.stream, stream.pin.posts_from}
    is_by_day, target = name == "posts", scratch.root / "store" / name
    for table in (StoreTable(replace(stream.lake, stream=each), name) for each in streams):
        for path in table.files():
            linked = target / path.relative_to(table.path)
            if is_kept is None or (is_by_day and day_of(path) < cutoff.date()):
                _link(path, linked)
            elif is_by_day and day_of(path) > cutoff.date():
                continue
            elif (rows := table.scan([path]).filter(is_kept).collect()).height:
                linked.parent.mkdir(parents=True, exist_ok=True)
                rows.write_parquet(fspath(linked))
    if files := sorted(target.rglob("*.parquet")):
        partitions = {"stream": pl.String, **({"date": pl.Date} if is_by_day else {})}
        schema = pl.DataFrame(schema={**contract(name).polars_schema, **partitions}).to_arrow().schema
        added = [_addition(path, target) for path in files]
        create_table_with_add_actions(str(target), Schema.from_arrow(schema), added, partition_by=list(partitions))


def _addition(file: LakePath, table: LakePath) -> AddAction:
    path, status = file.relative_to(table), file.stat()
    partitions = {name: value for name, _, value in (part.partition("=") for part in path.parent.parts)}
    return AddAction(path.as_posix(), status.st_size, dict(partitions), int(1000 * status.st_mtime), True, "{}")


def _link(source: LakePath, target: LakePath) -> None:
    """No file of a lake is changed in place, so two lakes can share it. From S3 or another disk it is copied."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except (OSError, TypeError):
        copy(source, target)

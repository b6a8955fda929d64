"""Whom to ask about first and whom to track, which questions are due, and which service can answer them."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.authors import is_somebody
from groundswell.config import Settings
from groundswell.crawl.lookups import sources_with
from groundswell.crawl.tracking.asking import Question
from groundswell.crawl.tracking.records import LOOKUPS
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import without_forgotten

AUTHOR = ["source", "author"]
MEMBER_COLUMNS = [*AUTHOR, "created_at", "text", "replies", "shares", "likes"]
KINDS = ("history", "followers", "followees")


def likeliest_first(members: pl.DataFrame, voices: pl.DataFrame) -> pl.DataFrame:
    """A collection's authors, each with a `place` from 1: the better of their rank in `voices` and a first guess.

    The guess needs only posts, so an author who is new, or whose rank lacks what is still to be fetched, gets a turn.
    """
    authors = (
        members.filter(is_somebody(pl.col("author")))
        .group_by(AUTHOR)
        .agg(
            n_texts=pl.col("text").n_unique(),
            first=pl.col("created_at").min(),
            response=pl.sum_horizontal("replies", "shares", pl.col("likes").clip(0)).mean(),
        )
    )
    earliness = 1 - pl.col("first").rank("min") / pl.len()
    # Reactions count for little, or every celebrity who mentions the event would lead.
    guess = 2 * pl.col("n_texts").log1p() + earliness + pl.col("response").log1p().clip(0, 4) / 4
    return (
        authors.sort(-guess, *AUTHOR)
        .with_row_index("guess", 1)
        .join(voices.select(*AUTHOR, "rank"), on=AUTHOR, how="left")
        .select(*AUTHOR, place=pl.min_horizontal("guess", "rank").cast(pl.Int64))
        .sort("place", *AUTHOR)
    )


def swapped(current: pl.DataFrame, top: pl.DataFrame, now: datetime) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The spells that begin, and those that end. `current` has the open spells, and `top` who should have one."""
    key = ["collection", *AUTHOR]
    begun = top.join(current, on=key, how="anti").with_columns(since=now)
    ended = current.join(top, on=key, how="anti").with_columns(until=pl.max_horizontal("since", now))
    return begun, ended


def askable(settings: Settings, lake: Lake, authors: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The authors that a configured source can be asked about, with its name as `service`. Their order is kept.

    Of a service's several servers, an author's own knows most about them.
    """
    service: pl.Expr = pl.lit(None, pl.String)
    offering = [(name, settings.crawl.sources[name]) for name in reversed(sources_with(settings, kind))]
    for name, options in offering:
        service = pl.when(source=options.type).then(pl.lit(name)).otherwise(service)
    for name, options in offering:
        if suffix := options.home_suffix():
            is_home = pl.col("author").str.ends_with(suffix)
            service = pl.when(is_home, source=options.type).then(pl.lit(name)).otherwise(service)
    return without_forgotten(lake, authors.with_columns(service=service).drop_nulls("service"))


def due(settings: Settings, lake: Lake, wanted: pl.DataFrame, kinds: list[str], after: timedelta) -> pl.DataFrame:
    """`wanted` has authors with a `place`, and the `posts_from` which their history is wanted, if it is.

    An author whom several collections want is asked about once. The rows also have their `author_lookups` columns.
    """
    now, lookups = datetime.now(UTC), StoreTable(lake, LOOKUPS).scan().collect()
    authors = wanted.group_by(AUTHOR).agg(pl.col("place", "posts_from").min())
    asked = pl.concat(askable(settings, lake, authors, kind).with_columns(kind=pl.lit(kind)) for kind in kinds)
    is_history = pl.col("kind") == "history"
    is_outdated = (pl.col("read_until") <= now - after) | (is_history & (pl.col("read_from") > pl.col("posts_from")))
    return (
        asked.filter(~is_history | pl.col("posts_from").is_not_null())
        .join(lookups.drop("service"), on=[*AUTHOR, "kind"], how="left")
        .filter(is_outdated.fill_null(True), (pl.col("not_before") <= now).fill_null(True))
        .with_columns(is_resting=pl.col("service").is_in(_resting(lake, lookups, now)))
    )


def as_questions(rows: pl.DataFrame) -> Iterator[Question]:
    for row in rows.iter_rows(named=True):
        yield Question(row["service"], row["source"], row["author"], row["kind"], row["posts_from"], row)


def _resting(lake: Lake, lookups: pl.DataFrame, now: datetime) -> list[str]:
    """The services that have throttled tracking or a poll, in this process or another."""
    is_waiting = pl.col("not_before") > now
    polled = StoreTable(lake, "cursors").scan().filter(is_waiting).collect()
    return [*lookups.filter(is_waiting, outcome="throttled")["service"], *polled["source"]]

"""Takes erased posts and authors out of any table's rows. It goes by column names, so new tables are covered too."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import chain
from operator import or_
from typing import TypeVar

import numpy as np
import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.ledger import UNREADABLE
from groundswell.lake.posts import STAND_IN
from groundswell.lake.results import read_slice
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.paths import LakePath
from groundswell.spooling import packed

File = tuple[LakePath, pl.DataFrame]
Found = TypeVar("Found")

FILE, BYTES_AT_ONCE = "_file", 16_000_000
POSTS = (("source", "id"), ("post_source", "post_id"))
AUTHORS = ("author", "follower", "followee")
ADDRESSES = ("url", "final_url", "link", "posted_url", "target")
CONTENT = ("title", "text", "page_text")
FIRST_POST = ("first_post_id", "first_post_source")
QUOTING = ("post_ids", "post_sources", "cites", "cites_source", "accounts", "reply_to", *FIRST_POST)
# The first five have removals of their own. A reject's `detail` is dealt with by its file.
APART = ("posts", "post_history", "tombstones", "forgotten", "forgotten_posts", "rejects", "ledger")


def telling_columns(table: str) -> list[str]:
    """Those that `cleaned` looks at, or none if the table cannot hold anything erased."""
    terms = contract(table)
    telling = {"id", "post_id", *AUTHORS, *ADDRESSES, *QUOTING} & terms.columns.keys()
    if table in APART or not telling:
        return []
    beside = {"source", "post_source", *(CONTENT if telling & set(ADDRESSES) else ())}
    return [name for name in terms.columns if name in telling | beside]


def cleaned(rows: pl.DataFrame, erased: Erased) -> pl.DataFrame:
    """The rows that stay, without what they quoted."""
    return _without_quotes(rows.filter(~_any_of(rows, _reasons_to_go(rows, erased))), erased)


def n_erased(files: Iterable[File], erased: Erased) -> dict[LakePath, int]:
    """For each file of one table, the number of its rows that would go or change."""
    counts: dict[LakePath, int] = {}
    for batch in _batches(files):
        edited = _without_quotes(rows := joined(batch), erased)
        differences = (rows[name].ne_missing(edited[name]) for name in QUOTING if name in rows)
        is_erased = _any_of(rows, chain(_reasons_to_go(rows, erased), differences))
        found = Counter(rows[FILE].filter(is_erased))
        counts |= {path: found[place] for place, (path, _) in enumerate(batch)}
    return counts


def searched(
    lake: Lake, paths: Iterable[LakePath], columns: list[str], search: Callable[[list[File]], Found], log: ChangeLog
) -> Iterator[Found]:
    """What `search` finds in batches of result files. A damaged file is reported, and left out."""

    def readable() -> Iterator[File]:
        for path in paths:
            with log.reading(lake, path):
                yield path, read_slice(path, columns)

    for batch in _batches(readable()):
        try:
            yield search(batch)
        except UNREADABLE:  # Some damage shows only when the rows are used.
            for path, rows in batch:
                with log.reading(lake, path):
                    yield search([(path, rows)])


def joined(files: list[File]) -> pl.DataFrame:
    """FILE is the place of a row's file."""
    parts = [rows for _, rows in files]
    places = np.repeat(np.arange(len(parts)), [part.height for part in parts])
    return pl.concat(parts, how="vertical_relaxed", rechunk=True).with_columns(pl.Series(FILE, places))


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    """A search of few rows costs as much as one of thousands. Bytes set the limit, since a row may be a whole page."""
    return packed(files, lambda file: int(file[1].estimated_size()), BYTES_AT_ONCE)


def _any_of(rows: pl.DataFrame, conditions: Iterable[pl.Series]) -> pl.Series:
    return reduce(or_, conditions, pl.repeat(False, rows.height, eager=True))


def _reasons_to_go(rows: pl.DataFrame, erased: Erased) -> Iterator[pl.Series]:
    for source, post in POSTS:
        if source in rows and post in rows:
            yield erased.posts(rows[source], rows[post])
    # With no source beside it, an author is a page's byline, which is the publisher's.
    for name in AUTHORS:
        if name in rows and "source" in rows:
            yield erased.forgotten.names(rows[name], rows["source"])
    # The bare address of a deleted post stays, so that it is not fetched again and an export can withdraw it.
    has_content = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in CONTENT if name in rows))
    for name in ADDRESSES:
        if name in rows:
            with_content = rows.with_columns(pl.when(has_content).then(name).alias(name))[name]
            yield erased.their_pages(rows[name]) | erased.deleted_pages(with_content)


def _without_quotes(rows: pl.DataFrame, erased: Erased) -> pl.DataFrame:
    if "cites" in rows:
        is_erased = erased.posts(rows["cites_source"], rows["cites"])
        rows = rows.with_columns(cites=pl.when(is_erased).then(pl.lit(STAND_IN)).otherwise("cites"))
    if "reply_to" in rows:
        is_theirs = erased.their_posts(rows["source"], rows["reply_to"])
        rows = rows.with_columns(reply_to=pl.when(is_theirs).then(pl.lit(STAND_IN)).otherwise("reply_to"))
    if "first_post_id" in rows:
        is_erased = erased.posts(rows["first_post_source"], rows["first_post_id"])
        rows = rows.with_columns(pl.when(~is_erased).then(pl.col(FIRST_POST)))
    if "post_ids" in rows:
        listed = _exploded(rows, "post_ids", "post_sources")
        rows = _without(rows, listed, erased.posts(listed["post_sources"], listed["post_ids"]))
    if "accounts" in rows:
        listed = _exploded(rows, "accounts")
        rows = _without(rows, listed, erased.forgotten.names(listed["accounts"]))
    return rows


def _exploded(rows: pl.DataFrame, *lists: str) -> pl.DataFrame:
    return rows.select(lists).with_row_index().filter(pl.col(lists[0]).list.len() > 0).explode(lists)


def _without(rows: pl.DataFrame, listed: pl.DataFrame, goes: pl.Series) -> pl.DataFrame:
    if not goes.any():
        return rows
    lists = listed.drop("index").columns
    rest = listed.with_columns(goes=goes).group_by("index").agg(pl.col(lists).filter(~pl.col("goes")))
    return rows.with_row_index().update(rest, on="index").drop("index")

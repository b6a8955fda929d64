"""Applies notices that an account is gone. Twitter's name it by number, and posts by name."""

from datetime import UTC, datetime

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.copies import TWITTER, by_forgotten, matching
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import GONE, Forgotten, note_gone, without_forgotten
from groundswell.lake.posts import KEY, PostStore

TABLE = "account_ids"


def note_accounts(lake: Lake, accounts: pl.DataFrame) -> bool:
    """Remembers their numbers. Returns whether an earlier notice has named any of them."""
    table = StoreTable(lake, TABLE)
    with table.writing():
        fresh = table.contract.conform(accounts).unique().join(table.scan().collect(), table.contract.key, "anti")
        if (fresh := without_forgotten(lake, fresh)).height:
            table.append(fresh)
    return _note_names(lake, accounts).height > 0


def note_notices(lake: Lake, gone: pl.DataFrame) -> None:
    """A row without `until` has a number that may also be a tweet's. It is a tweet's if the lake knows that tweet."""
    if (numbers := gone.filter(pl.col("until").is_null()).select("source", id="author")).height:
        stored = matching(PostStore(lake).scan().select(*KEY, "url"), numbers.lazy())
        known = pl.concat([stored.select("id"), StoreTable(lake, "tombstones").scan().select("id")])
        tweets = known.filter(pl.col("id").is_in(numbers["id"].implode())).collect(engine="streaming")["id"]
        gone = gone.filter(pl.col("until").is_not_null() | ~pl.col("author").is_in(tweets.implode()))
    note_gone(lake, gone.with_columns(pl.col("until").fill_null(datetime.now(UTC))))


def remove_gone(lake: Lake) -> int:
    """Deletes what gone accounts posted up to then, and the names of those who have nothing left. Counts the posts."""
    table, store = StoreTable(lake, TABLE), PostStore(lake)
    named = _note_names(lake, table.scan().collect())
    n_deleted = store.delete(by_forgotten(store.scan(), _gone(lake)))
    if named.height:
        table.delete(named.lazy().join(store.scan(), on="author", how="anti").collect(engine="streaming"))
    return n_deleted


def _note_names(lake: Lake, accounts: pl.DataFrame) -> pl.DataFrame:
    numbers = _gone(lake).matching(accounts["account_id"]).filter(source=TWITTER)
    named = accounts.join(numbers.select("until", account_id="author"), on="account_id")
    note_gone(lake, named.select("source", "author", "until"))
    return named


def _gone(lake: Lake) -> Forgotten:
    return Forgotten(Forgotten.of(lake, with_gone=True).rows.filter(reason=GONE))

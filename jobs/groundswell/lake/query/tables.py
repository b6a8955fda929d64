"""Reads any table, wherever the lake keeps it."""

from collections.abc import Iterator
from itertools import chain, groupby

import polars as pl

from groundswell.config import Settings
from groundswell.errors import LakeError, SettingsError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.query.tag_counts import TAG_COUNTS, TagCounts
from groundswell.lake.results import read_results
from groundswell.paths import LakePath
from groundswell.times import ALL_TIME, Period


def open_for_reading(settings: Settings) -> Lake:
    """A mistyped stream is an error, not an empty table."""
    lake = Lake.open(settings)
    if (streams := lake.streams()) and lake.stream not in streams and not lake.folder("tables", "rejects").exists():
        raise LakeError(f"There is no stream '{lake.stream}'. {suggestion(lake.stream, streams)}")
    return lake


def table_files(lake: Lake, table: str) -> list[LakePath]:
    storage = contract(table).storage
    if storage == "store":
        return StoreTable(lake, table).files()
    if storage == "streams":
        return sorted((lake.folder("streams") / table).glob("**/*.parquet"))
    folder = lake.folder("ledger") if storage == "ledger" else lake.folder("tables", table)
    return sorted(folder.glob("**/*.parquet"))


def read_parts(lake: Lake, table: str, period: Period = ALL_TIME) -> Iterator[pl.DataFrame]:
    """The table in order, a day at a time if it is kept by day. There is at least one part."""
    if period != ALL_TIME and not contract(table).time:
        raise SettingsError(f"Table '{table}' has no time column, so it takes no range.")
    if table == TAG_COUNTS:
        return TagCounts(lake).parts(period)
    groups = _by_folder(table_files(lake, table), period)
    return (_read(table, files, period) for files in groups or [[]])


def read_table(lake: Lake, table: str, period: Period = ALL_TIME) -> pl.DataFrame:
    terms = contract(table)
    if terms.storage == "tables" and (terms.order or terms.key)[0] == terms.time:
        # One sort puts its days in order too, and one read of all their files takes the time of a few.
        return _read(table, list(chain(*_by_folder(table_files(lake, table), period))), period)
    return pl.concat(read_parts(lake, table, period))


def read_shown(
    lake: Lake, table: str, period: Period = ALL_TIME, collection: str | None = None
) -> Iterator[pl.DataFrame]:
    """With no range, a table of daily lists gives the current ones."""
    if collection is not None:
        _check_collection(lake, table, collection)
    if period == ALL_TIME and has_daily_lists(table):
        return read_current(lake, table, collection)
    parts = read_parts(lake, table, period)
    return parts if collection is None else (part.filter(collection=collection) for part in parts)


def has_daily_lists(table: str) -> bool:
    return contract(table).key[:2] == ["collection", "date"]


def read_current(lake: Lake, table: str, collection: str | None = None) -> Iterator[pl.DataFrame]:
    """Each collection's latest day, from a table with a file for a collection's day. There is at least one part."""
    latest = {path.stem: [path] for path in table_files(lake, table) if collection in (None, path.stem)}
    return (_read(table, files, ALL_TIME) for _, files in sorted(latest.items()) or [("", [])])


def read_latest(lake: Lake, table: str, n_rows: int) -> tuple[pl.DataFrame, bool]:
    """The latest window of a table that has rows for each, else the last `n_rows`; and whether any come before."""
    if table == TAG_COUNTS:
        return TagCounts(lake).latest()
    terms, groups = contract(table), _by_folder(table_files(lake, table), ALL_TIME)
    rows = latest = _read(table, groups.pop() if groups else [], ALL_TIME)
    if terms.time == "window_start" and terms.storage == "tables":
        latest = rows.filter(pl.col(terms.time) == pl.col(terms.time).max())
    elif terms.time:
        while groups and rows.height < n_rows:
            rows = pl.concat([_read(table, groups.pop(), ALL_TIME), rows])
        latest = rows.tail(n_rows)
    return latest, bool(groups) or latest.height < rows.height


def _check_collection(lake: Lake, table: str, collection: str) -> None:
    if "collection" not in contract(table).columns:
        raise SettingsError(f"Table '{table}' has no collections, so it takes no --collection.")
    if collection not in (known := read_table(lake, "collections")["collection"].to_list()):
        raise LakeError(f"There is no collection '{collection}'. {suggestion(collection, known)}")


def _by_folder(files: list[LakePath], period: Period) -> list[list[LakePath]]:
    wanted = (path for path in files if not path.parent.name.startswith("date=") or period.touches(day_of(path)))
    return [list(group) for _, group in groupby(wanted, lambda path: path.parent)]


def _read(table: str, files: list[LakePath], period: Period) -> pl.DataFrame:
    terms = contract(table)
    rows = read_results(table, files)
    if terms.time:
        rows = rows.filter(period.holds(pl.col(terms.time)))
    return rows.sort(terms.order or terms.key)

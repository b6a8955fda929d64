"""Finds the files that a replay changes, and drafts them. One whose rows are the same is left alone."""

from collections.abc import Callable, Iterator

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.results import ResultTable
from groundswell.paths import LakePath
from groundswell.runtime.publishing import Move
from groundswell.times import midnight


def by_day(
    lake: Lake, name: str, rows: pl.DataFrame, old: pl.DataFrame
) -> Iterator[tuple[LakePath, pl.DataFrame, bool]]:
    """Each file of either, its `rows`, and whether they differ from the `old`. Both are in the table's order."""
    if not (time := contract(name).time):
        yield lake.folder("tables", name) / f"{name}.parquet", rows, not rows.equals(old)
        return
    now, before = (own.with_columns(_day=pl.col(time).dt.date()) for own in (rows, old))
    days, olds = (own.partition_by("_day", as_dict=True, include_key=False) for own in (now, before))
    for day in sorted(days | olds):
        own = days[day] if day in days else rows.clear()
        yield ResultTable(lake, name).file(midnight(*day)), own, day not in olds or not own.equals(olds[day])


def drafted(
    lake: Lake,
    name: str,
    rows: pl.DataFrame,
    old: pl.DataFrame,
    folder: LakePath,
    write: Callable[[pl.DataFrame, LakePath], None],
) -> Iterator[Move]:
    terms = contract(name)
    for number, (path, own, is_changed) in enumerate(by_day(lake, name, rows.sort(terms.order or terms.key), old)):
        if is_changed and own.height:
            write(own, draft := folder / f"{name}-{number}.parquet")
            yield Move(path, draft)
        elif is_changed:
            yield Move(path)

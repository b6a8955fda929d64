"""Reduces a slice of any size to the few rows that decide its gate. This part runs on executors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates.checks import checks_of

WHOLE_UP_TO = 1_000
SUSPECTS_PER_CHECK = 20
PART_ROWS = 100_000
SLICE = "_slice"


@dataclass(frozen=True)
class Evidence:
    table: str
    n_rows: int
    schema_faults: list[str] = field(default_factory=list)
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    """A small slice whole. Of a large one, its ends and the first suspects of each check, with derived columns."""
    n_suspects_of_large: dict[str, int] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return self.rows.height == self.n_rows

    @cached_property
    def n_suspects(self) -> dict[str, int]:
        """By check. A small slice is shown whole, so its suspects are counted only when a fault is to be told."""
        if not self.is_whole or self.schema_faults:
            return self.n_suspects_of_large
        return _suspects(self.table, shown_together(self.table, [self])).sum().row(0, named=True)


def evidence(table: str, rows: pl.DataFrame, *, whole: bool = False) -> Evidence:
    """Keys and rules are judged within `rows`, so they must be whole windows."""
    if not contract(table).fits(rows) and (faults := _schema_faults(rows.schema, contract(table).polars_schema)):
        return Evidence(table, rows.height, faults)
    is_reduced = not whole and rows.height > WHOLE_UP_TO
    return _reduced(table, rows.with_columns(**_derived(table)) if is_reduced else rows, whole=whole)


def shown_together(table: str, slices: Sequence[Evidence]) -> pl.DataFrame:
    """Their rows, each with its slice's number and the columns that the checks derive within that slice.

    Whole slices get those columns only now, since one call for them all costs what one for each would.
    """
    rows = pl.concat((part.rows for part in slices), how="diagonal", rechunk=True)
    numbers = np.repeat(np.arange(len(slices)), [part.rows.height for part in slices])
    derived = {name: value.over(SLICE) if slices[1:] else value for name, value in _derived(table).items()}
    return rows.with_columns(pl.Series(SLICE, numbers)).with_columns(
        **{name: pl.coalesce(name, value) if name in rows else value for name, value in derived.items()}
    )


def evidence_in_parts(table: str, rows: pl.LazyFrame, *, whole: bool = False) -> Iterator[Evidence]:
    """Of a slice that is too large to hold. Its key and rules are judged across it, on the columns that they read."""
    if faults := _schema_faults(rows.collect_schema(), contract(table).polars_schema):
        yield Evidence(table, 0, faults)
        return

    def column(name: str, value: pl.Expr) -> pl.Series:
        return rows.select(value.alias(name)).collect(engine="streaming").to_series()

    derived = pl.DataFrame([column(name, value) for name, value in _derived(table).items()])
    keys = column("key", pl.struct(contract(table).key).hash())
    ordered = keys.sort()
    # Some of the rows whose key may recur form a part of their own, where twins meet.
    is_twin, twins = keys.is_in(ordered.filter(ordered == ordered.shift()).head(SUSPECTS_PER_CHECK).implode()), []
    for start in range(0, len(keys), PART_ROWS):
        part = rows.slice(start, PART_ROWS).collect().hstack(derived.slice(start, PART_ROWS))
        is_own = is_twin.slice(start, PART_ROWS)
        twins += [part.filter(is_own)] if is_own.any() else []
        yield _reduced(table, part.filter(~is_own), whole=whole)
    if twins:
        yield _reduced(table, pl.concat(twins), whole=whole)


def evidence_of_large(table: str, rows: pl.LazyFrame) -> Evidence:
    parts, n_suspects = list(evidence_in_parts(table, rows)), Counter[str]()
    if len(parts) < 2:
        return parts[0] if parts else Evidence(table, 0)
    for part in parts:
        n_suspects.update(part.n_suspects)
    return Evidence(table, sum(part.n_rows for part in parts), [], pl.concat(part.rows for part in parts), n_suspects)


def _derived(table: str) -> dict[str, pl.Expr]:
    return {name: column for check in checks_of(table) for name, column in check.derived.items()}


def _reduced(table: str, rows: pl.DataFrame, *, whole: bool) -> Evidence:
    if whole or rows.height <= WHOLE_UP_TO:
        return Evidence(table, rows.height, [], rows)
    suspects = _suspects(table, rows)
    n_suspects = suspects.sum().row(0, named=True)
    # In key order, so that a repeated key is shown with its twin.
    key = contract(table).key
    numbered = rows.select(key).with_row_index("_row")
    chosen = {0, rows.height - 1}
    for title in filter(n_suspects.get, n_suspects):
        chosen.update(numbered.filter(suspects[title]).sort(key)["_row"].head(SUSPECTS_PER_CHECK))
    # A copy, since gathered strings keep the whole slice's buffers alive.
    shown = pl.read_ipc(rows[sorted(chosen)].write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())
    return Evidence(table, rows.height, [], shown, n_suspects)


def _suspects(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(**{check.title: check.suspect.fill_null(False) for check in checks_of(table)})


def _schema_faults(found: pl.Schema, wanted: pl.Schema) -> list[str]:
    faults = [f"{name} is missing" for name in wanted if name not in found]
    faults += [f"{name} is not in the contract" for name in found if name not in wanted]
    return faults + [
        f"{name} is {found[name]}, not {kind}" for name, kind in wanted.items() if found.get(name, kind) != kind
    ]

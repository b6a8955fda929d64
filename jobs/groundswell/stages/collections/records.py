"""Writes what collections remember in the store: openings, and whatever was found or fetched for them."""

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import gate
from groundswell.stages.collections.method.opening import Row


def frame(table: str, rows: list[Row]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=contract(table).polars_schema)


def keep(lake: Lake, table: str, rows: list[Row] | pl.DataFrame) -> None:
    """Upserts the rows once they have passed the gate. The last of a key wins."""
    terms = contract(table)
    given = terms.conform(rows) if isinstance(rows, pl.DataFrame) else frame(table, rows)
    given = given.unique(terms.key, keep="last", maintain_order=True)
    gate(lake, table, given)
    StoreTable(lake, table).upsert(given)

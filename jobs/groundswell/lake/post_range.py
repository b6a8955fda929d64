"""Reads consecutive posts of a timeline straight from their files. Tasks carry these ranges in place of data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from groundswell.lake.contracts import contract
from groundswell.lake.files import for_pyarrow
from groundswell.lake.posts import AMBIENT
from groundswell.times import Grid, Ints, ranges


@dataclass(frozen=True)
class PostRange:
    folder: Path
    grid: Grid
    pieces: pl.DataFrame
    """The `n` ambient posts that one `row_group` of a `file` has in one `step`, numbered from `first`.

    They are consecutive rows from `row` on, or `row` is null.
    """
    start: int
    end: int

    def __len__(self) -> int:
        return self.end - self.start

    def shards(self, size: int) -> list["PostRange"]:
        count = -(-len(self) // size)
        edges = [self.start + len(self) * number // count for number in range(count + 1)]
        return [replace(self, start=edges[number], end=edges[number + 1]) for number in range(count)]

    def read(self, columns: Sequence[str], only: Ints | None = None) -> pa.Table:
        """The range's posts in order; or just those at the sorted, distinct positions `only`."""
        is_wanted = np.full(len(self), only is None)
        if only is not None:
            is_wanted[only] = True
        pieces = self.pieces.filter(pl.col("first") < self.end, pl.col("first") + pl.col("n") > self.start)
        tables, positions = [], []
        for (name, group), own in pieces.partition_by("file", "row_group", as_dict=True).items():
            first = own["first"].to_numpy() - self.start
            position = ranges(first, first + own["n"].to_numpy())
            keep = (position >= 0) & (position < len(self))
            keep[keep] = is_wanted[position[keep]]
            if keep.any():
                table, rows = self._read_group(name, group, columns, own)
                tables.append(_take(table, rows[keep]))
                positions.append(position[keep])
        if not tables:
            return _schema(columns).empty_table()
        table, position = pa.concat_tables(tables), np.concatenate(positions)
        return table if (position[1:] > position[:-1]).all() else table.take(np.argsort(position))

    def _read_group(self, name: str, group: int, columns: Sequence[str], pieces: pl.DataFrame) -> tuple[pa.Table, Ints]:
        """The row group, and the rows of its `pieces`."""
        is_scattered = pieces["row"].has_nulls()
        needed = {*columns, "created_at", "via"} if is_scattered else columns
        with for_pyarrow(self.folder / name) as source:
            metadata = pq.read_metadata(source)
            repetitive = [column.path for column in metadata.schema if column.path.startswith(("via", "tags."))]
            with pq.ParquetFile(source, metadata=metadata, read_dictionary=repetitive) as file:
                table = file.read_row_group(group, list(needed), use_threads=False)
        if is_scattered:
            rows, steps = ambient_steps(table, self.grid)
            rows = rows[np.isin(steps, pieces["step"].to_numpy())]
        else:
            rows = ranges(pieces["row"].to_numpy(), (pieces["row"] + pieces["n"]).to_numpy())
        return table.select(columns).cast(_schema(columns)), rows


def _schema(columns: Sequence[str]) -> pa.Schema:
    """Delta's appends and merges store different Arrow types. Tags stay encoded, which spares work."""
    stored = {field.name: field.type for field in contract("posts").arrow_schema}
    stored["tags"] = pa.list_(pa.dictionary(pa.int32(), pa.string()))
    return pa.schema((name, pa.large_string() if stored[name] == pa.string() else stored[name]) for name in columns)


def ambient_steps(posts: pa.Table, grid: Grid) -> tuple[Ints, Ints]:
    """The rows of the ambient posts, ordered by step, and their steps."""
    rows = np.flatnonzero(pc.is_in(posts["via"], pa.array([AMBIENT])).to_numpy())
    steps = posts["created_at"].to_numpy().view(np.int64)[rows] // grid.stride_us
    order = np.argsort(steps, kind="stable")
    return rows[order], steps[order]


def _take(table: pa.Table, rows: Ints) -> pa.Table:
    is_one_run = bool((np.diff(rows) == 1).all())
    return table.slice(rows[0], len(rows)) if is_one_run else table.take(rows)

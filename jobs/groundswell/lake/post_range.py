"""Reads consecutive posts of a timeline straight from their files. Tasks carry these ranges in place of data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from groundswell.lake.contracts import contract
from groundswell.lake.files import for_pyarrow
from groundswell.lake.posts import AMBIENT
from groundswell.lake.store import store_of
from groundswell.paths import LakePath
from groundswell.times import Grid, Ints, ranges


@dataclass(frozen=True)
class PostRange:
    folder: LakePath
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

    def bytes_per_post(self) -> int:
        """A rough figure, from the row group that has most of the posts of one step."""
        name, group = self.pieces.sort("n").select("file", "row_group").row(-1)
        with for_pyarrow(self.folder / name) as source:
            stated = pq.read_metadata(source).row_group(group)
        return int(stated.total_byte_size // stated.num_rows + 1)

    def read(self, columns: Sequence[str], only: Ints | None = None) -> pa.Table:
        """The range's posts in order; or just those at the sorted, distinct positions `only`."""
        is_wanted = np.full(len(self), only is None)
        if only is not None:
            is_wanted[only] = True
        pieces = self.pieces.filter(pl.col("first") < self.end, pl.col("first") + pl.col("n") > self.start)
        first, n, row, step = (pieces[name].fill_null(-1).to_numpy() for name in ("first", "n", "row", "step"))
        groups, schema = defaultdict(list), _schema(columns)
        for place, group in enumerate(pieces.select("file", "row_group").iter_rows()):
            groups[group].append(place)
        tables, positions = [], []
        for (name, group), own in groups.items():
            position = ranges(first[own], first[own] + n[own]) - self.start
            keep = (position >= 0) & (position < len(self))
            keep[keep] = is_wanted[position[keep]]
            if not keep.any():
                continue
            if row[own].min() < 0:
                table = _read_group(self.folder / name, group, list({*columns, "created_at", "via"}))
                rows, steps = ambient_steps(table, self.grid)
                rows = rows[np.isin(steps, step[own])]
            else:
                table, rows = _read_group(self.folder / name, group, columns), ranges(row[own], row[own] + n[own])
            tables.append(_take(table.select(columns).cast(schema), rows[keep]))
            positions.append(position[keep])
        if not tables:
            return schema.empty_table()
        table, position = pa.concat_tables(tables), np.concatenate(positions)
        return table if (position[1:] > position[:-1]).all() else table.take(np.argsort(position))


def _read_group(path: LakePath, group: int, columns: Sequence[str]) -> pa.Table:
    with for_pyarrow(path) as source:
        metadata = pq.read_metadata(source)
        repetitive = [column.path for column in metadata.schema if column.path.startswith(("via", "tags."))]
        # Buffering saves requests, but doubles the time on a disk.
        is_buffered = not store_of(path).is_local
        with pq.ParquetFile(source, metadata=metadata, read_dictionary=repetitive, pre_buffer=is_buffered) as file:
            return file.read_row_group(group, columns, use_threads=False)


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

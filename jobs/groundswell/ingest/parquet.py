"""Reads the cells of a Parquet file."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

import polars as pl
import pyarrow as pa

from groundswell.errors import InputError
from groundswell.ingest.batch import Reading
from groundswell.ingest.cells import Cells, arrow_columns, line_range
from groundswell.ingest.columns import Columns
from groundswell.ingest.parquet_batches import ParquetBatches

MAGIC = b"PAR1"


def read_parquet(reading: Reading, columns: Columns) -> Iterator[Cells]:
    with ExitStack() as stack:
        source: IO[bytes] = stack.enter_context(reading.path.open("rb"))
        if source.read(len(MAGIC)) != MAGIC:
            # Parquet is read from its end, which a compressed stream cannot reach.
            source = stack.enter_context(TemporaryFile())
            with reading.open() as stream:
                shutil.copyfileobj(stream, source)
        try:
            yield from _cells(ParquetBatches(reading.name, source), columns)
        except (pa.ArrowException, OSError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
            raise InputError(f"Cannot read {reading.name}: {error}") from None


def _cells(file: ParquetBatches, columns: Columns) -> Iterator[Cells]:
    names, line = file.names, 1
    for rows in file.read(list(filter(columns.may_matter, names)) or names[:1]):
        found = arrow_columns(rows, columns)
        best = {candidates[0]: found[candidates[0]] for candidates in columns.choose(found).values()}
        for name in [name for name, values in best.items() if values.dtype == pl.Binary]:
            best[name] = best[name].cast(pl.String)
        yield Cells(line_range(line, rows.num_rows), best, [*names, *found])
        line += rows.num_rows

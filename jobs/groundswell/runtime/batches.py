"""Many small partitions are read and computed together, and a large one a part at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
import pyarrow.parquet as pq

from groundswell.lake.files import for_pyarrow
from groundswell.lake.results import read_together
from groundswell.paths import LakePath
from groundswell.runtime.partitions import Partition
from groundswell.spooling import packed

PART_ROWS = 100_000
BATCH_BYTES = 16_000_000
# A larger file is never in memory whole.
WHOLE_FILE_BYTES = 8_000_000


@dataclass(frozen=True)
class PackedPartition(Partition):
    number: int
    """One of the `batch_numbers`."""

    @property
    def batch(self) -> int:
        return self.number


def batch_numbers(files: Mapping[str, Sequence[LakePath]]) -> dict[str, int]:
    """From the files that each name reads. Small neighbours share a number."""
    runs = packed(files, lambda name: n_bytes(files[name]), BATCH_BYTES)
    return {name: number for number, run in enumerate(runs) for name in run}


def n_bytes(files: Iterable[LakePath]) -> int:
    return sum(path.stat().st_size for path in files)


def n_rows_in(path: LakePath) -> int:
    """Of a Parquet file."""
    with for_pyarrow(path) as source:
        return int(pq.read_metadata(source).num_rows)


def read_in_parts(files: Sequence[LakePath], columns: list[str]) -> Iterator[pl.DataFrame]:
    """The files' rows in order, at most PART_ROWS at a time, with their file's place in the list as `file`.

    Each file is opened once, because a writer may swap it between two opens.
    """
    sizes = [path.stat().st_size for path in files]
    for run in packed(range(len(files)), sizes.__getitem__, WHOLE_FILE_BYTES):
        if sizes[run[0]] > WHOLE_FILE_BYTES:
            with for_pyarrow(files[run[0]]) as source, pq.ParquetFile(source, pre_buffer=False) as file:
                for part in file.iter_batches(PART_ROWS, columns=columns):
                    # Taken as a whole, the part would stay in memory for as long as any one column does.
                    rows = pl.DataFrame(dict(zip(part.column_names, part.columns, strict=True)))
                    yield rows.with_columns(file=pl.lit(run[0], pl.Int32))
        else:
            rows = read_together([files[place] for place in run], columns).with_columns(pl.col("file") + run[0])
            yield from rows.iter_slices(PART_ROWS) if rows.height else [rows]

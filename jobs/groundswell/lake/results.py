"""Result tables: plain Parquet, one file a slice, each replaced by one rename."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from os.path import commonprefix

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from groundswell.lake.contracts import contract
from groundswell.lake.contracts.descriptions import described_sink
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake, day_of
from groundswell.paths import LakePath
from groundswell.times import ALL_TIME, Period, midnight

Rows = pl.DataFrame | pl.LazyFrame
FEW_ROWS = 10_000
# Each is an open file, in every task at once.
FILES_PER_QUERY, QUERIES_AT_ONCE = 10, 2


@dataclass(frozen=True)
class ResultTable:
    lake: Lake
    name: str

    def file(self, slice_start: datetime) -> LakePath:
        return self.partition(slice_start.date(), f"{slice_start:%H}")

    def partition(self, day: date, name: str) -> LakePath:
        """Of a table that has a file for each day and name, such as a collection's."""
        return self.lake.folder("tables", self.name) / f"date={day}" / f"{name}.parquet"

    def by_name(self) -> defaultdict[str, list[LakePath]]:
        """Each name's files, oldest first."""
        files = defaultdict(list)
        for path in self.files():
            files[path.stem].append(path)
        return files

    def files(self, period: Period = ALL_TIME) -> list[LakePath]:
        """Of the days that `period` touches, oldest first. Folders of days far from it are not opened."""
        edges = [str(edge.date()) if edge else "" for edge in (period.start, period.end)]
        shared = commonprefix(edges)  # noqa: RUF071 (these are dates, not paths)
        files = sorted(self.lake.folder("tables", self.name).glob(f"date={shared}*/*.parquet"), key=str)
        return files if period == ALL_TIME else [path for path in files if period.touches(day_of(path))]


def read_slice(path: LakePath, columns: list[str] | None = None) -> pl.DataFrame:
    """Opens the file once, because a writer may swap it between two opens."""
    return pl.read_parquet(path.read_bytes(), columns=columns)


def read_together(files: Sequence[LakePath], columns: list[str] | None = None, place: str = "file") -> pl.DataFrame:
    """Like `read_slice`, but in one scan. Adds a column with the `place` of each row's file in the list."""
    contents = [path.read_bytes() for path in files]
    scan = pl.scan_parquet(contents, extra_columns="ignore" if columns else "raise")
    rows = scan.select(columns or pl.all()).collect().rechunk()
    sizes = [pq.read_metadata(pa.BufferReader(content)).num_rows for content in contents]
    return rows.with_columns(pl.Series(place, np.repeat(np.arange(len(files), dtype=np.int32), sizes)))


def read_results(table: str, files: Sequence[LakePath]) -> pl.DataFrame:
    """Published files, with the `date` that their folders stand for."""
    terms = contract(table)
    if terms.storage == "store" or not files:
        return pl.concat([terms.empty(), *(terms.conform(read_slice(path)) for path in files)])
    if not terms.is_dated_by_folder:
        return pl.concat([terms.empty(), pl.scan_parquet([path.read_bytes() for path in files]).collect()])
    # A user's table may have a column `file`, and its older files may have columns that it has since dropped.
    rows = read_together(files, [name for name in terms.columns if name != "date"], place="_file")
    return dated(rows, files)[list(terms.columns)]


def dated(rows: pl.DataFrame, files: Sequence[LakePath]) -> pl.DataFrame:
    """Gives each row the `date` of its `_file`'s folder."""
    return rows.with_columns(date=pl.Series(map(day_of, files)).gather(rows["_file"]))


def write_slice(rows: Rows, path: LakePath, *, is_durable: bool = True) -> None:
    _write_together({path: rows}, is_durable=is_durable)


def write_draft(rows: Rows, path: LakePath) -> None:
    """A slice in staging. Publishing makes all of a run's drafts durable at once."""
    write_slice(rows, path, is_durable=False)


@contextmanager
def draft_writer() -> Iterator[Callable[[Rows, LakePath], None]]:
    """A `write_draft` that writes small files in the background, several to a query. All are there when it ends."""
    waiting, begun = dict[LakePath, Rows](), deque[Future[None]]()

    def begin(most_left: int) -> None:
        if waiting:
            begun.append(background.submit(_write_together, waiting.copy(), is_durable=False))
            waiting.clear()
        while len(begun) > most_left:
            begun.popleft().result()

    def write(rows: Rows, path: LakePath) -> None:
        if isinstance(rows, pl.LazyFrame) or rows.height > FEW_ROWS:
            write_draft(rows, path)
        else:
            waiting[path] = rows
            if len(waiting) == FILES_PER_QUERY:
                begin(QUERIES_AT_ONCE)

    with ThreadPoolExecutor(QUERIES_AT_ONCE) as background:
        yield write
        begin(0)


def _write_together(slices: Mapping[LakePath, Rows], *, is_durable: bool) -> None:
    """Each file appears whole. `date` is left to its folder, since pandas and Arrow refuse a column that is in both."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(path, is_durable=is_durable)) for path in slices]
        undated = (rows.lazy().drop("date", strict=False) for rows in slices.values())
        sinks = list(map(described_sink, undated, drafts))
        pl.collect_all(sinks, engine="streaming", optimizations=pl.QueryOptFlags(comm_subplan_elim=False))


def day_start(file: LakePath) -> datetime:
    return midnight(day_of(file))

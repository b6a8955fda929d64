"""Lets one task group, sort and read again more rows than it may hold. The rest wait on its own machine's disk."""

import pickle
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from mmap import mmap
from tempfile import TemporaryFile
from typing import IO, Any, Generic, Literal, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

Value = TypeVar("Value")
Outcome = TypeVar("Outcome")

BYTES_A_PIECE = 64_000_000
# Polars' estimate leaves out what a string takes besides its characters, even a null one.
BYTES_A_STRING = 16
SAMPLES_A_PIECE = 100
ROWS_A_SLICE = 100_000
N_AHEAD = 2


class Spool(Generic[Value]):
    """A list that holds only its first few values. Its file has no name, so not even a kill leaves a post behind."""

    def __init__(self, values: Iterable[Value] = (), n_held: int = 1) -> None:
        self._n_held = n_held
        self._file: IO[bytes] | None = None
        self._held: list[Value] = []
        self._starts: list[int] = []
        for value in values:
            self.append(value)

    def append(self, value: Value) -> None:
        if len(self._held) < self._n_held:
            return self._held.append(value)
        self._starts.append(self._opened().seek(0, 2))
        is_frame = isinstance(value, pl.DataFrame)
        stored = _as_arrow(value, "lz4") if isinstance(value, pl.DataFrame) else value
        return pickle.dump((is_frame, stored), self._opened(), pickle.HIGHEST_PROTOCOL)

    def __len__(self) -> int:
        return len(self._held) + len(self._starts)

    def __getitem__(self, place: int) -> Value:
        if place < len(self._held):
            return self._held[place]
        self._opened().seek(self._starts[place - len(self._held)])
        is_frame, stored = pickle.load(self._opened())
        return cast("Value", pl.read_ipc(stored) if is_frame else stored)

    def __iter__(self) -> Iterator[Value]:
        return map(self.__getitem__, range(len(self)))

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115 (it lasts as long as the spool)
            weakref.finalize(self, self._file.close)
        return self._file


def on_disk(frames: Iterable[pl.DataFrame]) -> dict[str, NDArray[Any]]:
    """The columns of at least one frame of numbers, as arrays in files with no name. The system caches what it can."""
    with ExitStack() as stack:
        files = defaultdict[str, IO[bytes]](lambda: stack.enter_context(TemporaryFile()))
        kinds, n_rows = {}, 0
        for frame in frames:
            n_rows += frame.height
            for column in frame:
                kinds[column.name] = (values := column.to_numpy()).dtype
                files[column.name].write(values.tobytes())
        for file in files.values():
            file.write(b"\0")  # An empty file cannot be mapped.
            file.flush()
        return {name: np.frombuffer(mmap(file.fileno(), 0), kinds[name], n_rows) for name, file in files.items()}


def stretches(start: int, stop: int) -> list[slice]:
    """At least one. A few numbers for each row of one take little memory."""
    size = 10 * ROWS_A_SLICE
    return [slice(first, min(first + size, stop)) for first in range(start, max(stop, start + 1), size)]


def packed(items: Iterable[Value], size_of: Callable[[Value], int], limit: int) -> Iterator[list[Value]]:
    """Runs of the items, each within the limit or of one item."""
    run, total = list[Value](), 0
    for item in items:
        if total + (size := size_of(item)) > limit and run:
            yield run
            run, total = [], 0
        run.append(item)
        total += size
    if run:
        yield run


def compacted(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy. Rows that were taken from a larger frame keep all of its strings alive, and are saved with them."""
    return pl.read_ipc(_as_arrow(rows, "uncompressed"))


def _as_arrow(rows: pl.DataFrame, compression: Literal["uncompressed", "lz4"]) -> bytes:
    return rows.write_ipc(None, compression=compression, compat_level=pl.CompatLevel.oldest()).getvalue()


def in_slices(scan: pl.LazyFrame, size: int | None = None) -> Iterator[pl.LazyFrame]:
    """Of a plain scan. Polars' own batches are read ahead without limit, so a slow reader would hold them all."""
    size = size or ROWS_A_SLICE
    return (scan.slice(start, size) for start in range(0, scan.select(pl.len()).collect().item(), size))


def mapped_ahead(function: Callable[[Value], Outcome], values: Iterable[Value]) -> Iterator[Outcome]:
    """Like `map`, but works on the next few values in threads meanwhile. A pool's own `map` would take them all."""
    begun = deque[Future[Outcome]]()
    with ThreadPoolExecutor(N_AHEAD) as pool:
        for value in values:
            begun.append(pool.submit(function, value))
            if len(begun) > N_AHEAD:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def regrouped(frames: Iterable[pl.DataFrame], bucket: pl.Expr) -> Iterator[pl.DataFrame]:
    """The rows of each bucket, lowest first, in the order in which they came."""
    spool, places = Spool[pl.DataFrame](), defaultdict(list)
    for frame in frames:
        for number, part in frame.with_columns(_bucket=bucket).partition_by("_bucket", as_dict=True).items():
            places[number].append(len(spool))
            spool.append(part.drop("_bucket"))
    return (pl.concat(spool[place] for place in places[number]) for number in sorted(places))


def _n_bytes(rows: pl.DataFrame) -> float:
    return rows.estimated_size() + BYTES_A_STRING * rows.height * rows.dtypes.count(pl.String())


def in_pieces(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, with small frames joined."""
    waiting, size = [], 0.0
    for frame in filter(len, frames):
        waiting.append(frame)
        if (size := size + _n_bytes(frame)) >= BYTES_A_PIECE:
            yield pl.concat(waiting, rechunk=True)
            waiting, size = [], 0
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def ends_of_pieces(samples: pl.Series) -> pl.Series:
    """Where to cut sorted rows, from SAMPLES_A_PIECE of their keys for each piece."""
    return samples.sort().gather_every(SAMPLES_A_PIECE, SAMPLES_A_PIECE)


def in_order(frames: Iterable[pl.DataFrame], by: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Sorted pieces that follow one another. A sample of the keys says where each ends."""
    spool, samples, key = Spool[pl.DataFrame](), [], pl.struct(by)
    for piece in in_pieces(frames):
        spool.append(piece)
        n_samples = min(int(_n_bytes(piece) / BYTES_A_PIECE * SAMPLES_A_PIECE) + 1, piece.height)
        samples.append(compacted(piece.select(key.sample(n_samples, seed=0))))
    if len(spool) < 2:
        return (piece.sort(by) for piece in spool)
    ends = ends_of_pieces(pl.concat(samples).to_series())
    return (piece.sort(by) for piece in regrouped(spool, pl.lit(ends).search_sorted(key)))

"""A snapshot of a stream's ambient posts, numbered in time order and fingerprinted by step, made without reading them.

It rests on a census of each posts file. Those files never change, so each is counted once and the count is cached.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

from groundswell.hashing import stable_hash
from groundswell.lake.cache import read_cached, write_cached
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import for_pyarrow
from groundswell.lake.layout import Lake
from groundswell.lake.post_range import PostRange, ambient_steps
from groundswell.paths import LakePath
from groundswell.times import Grid, Ints

CENSUS = pl.Schema(
    {"file": pl.String(), **dict.fromkeys(["row_group", "step", "row", "n"], pl.Int64()), "revisions": pl.UInt64()}
)


@dataclass(frozen=True)
class Timeline:
    grid: Grid
    store_version: int
    steps: Ints
    """The steps that have posts."""
    _folder: LakePath
    _pieces: pl.DataFrame
    _posts_before: Ints
    _fingerprints_before: NDArray[np.uint64]

    @classmethod
    def of(cls, lake: Lake, grid: Grid) -> "Timeline":
        table = StoreTable(lake, "posts")
        version, files = table.snapshot()
        cached = lake.folder("cache", "census") / f"every-{grid.stride_us}.zst"
        census = _census([path.relative_to(table.path).as_posix() for path in files], table.path, grid, cached)
        pieces = census.filter(pl.col("n") > 0).sort("step", "file", "row_group")
        pieces = pieces.with_columns(first=pl.col("n").cum_sum() - pl.col("n"))
        # Any added, edited or deleted post changes its step's count or its sum of revision times; compaction does not.
        steps = pieces.group_by("step", maintain_order=True).agg(pl.col("n", "revisions").sum())
        fingerprints = steps.select(stable_hash(pl.concat_str(pl.all(), separator=" "))).to_series().to_numpy()
        return cls(
            grid,
            version,
            steps["step"].to_numpy(),
            table.path,
            pieces.drop("revisions"),
            np.cumulative_sum(steps["n"].to_numpy(), include_initial=True),
            np.cumulative_sum(fingerprints, include_initial=True),
        )

    def posts_before(self, steps: Ints) -> Ints:
        return self._posts_before[np.searchsorted(self.steps, steps)]

    def posts_in(self, windows: Ints) -> Ints:
        return self.posts_before(windows + self.grid.span) - self.posts_before(windows)

    def fingerprints(self, first_windows: Ints, last_windows: Ints) -> NDArray[np.uint64]:
        """One for each run of windows. It changes when, and only when, a post in the run does."""
        start, end = np.searchsorted(self.steps, [first_windows, last_windows + self.grid.span])
        return np.asarray(self._fingerprints_before[end] - self._fingerprints_before[start], dtype=np.uint64)

    def posts_of(self, first_window: int, last_window: int) -> PostRange:
        steps = [first_window, last_window + self.grid.span]
        start, end = self.posts_before(np.array(steps)).tolist()
        first, last = np.searchsorted(self._pieces["step"].to_numpy(), steps)
        return PostRange(self._folder, self.grid, self._pieces[first:last], start, end)


def _census(files: list[str], folder: LakePath, grid: Grid, cached: LakePath) -> pl.DataFrame:
    known = pl.read_ipc(content) if (content := read_cached(cached)) else pl.DataFrame(schema=CENSUS)
    live = known.filter(pl.col("file").is_in(files))
    unknown = sorted(set(files) - set(live["file"].unique()))
    if not unknown and live.height == known.height:
        return live
    with ThreadPoolExecutor(4) as pool:
        census = pl.concat([live, *pool.map(lambda name: _count(folder, name, grid), unknown)], rechunk=True)
    write_cached(cached, census.write_ipc(None).getvalue())
    return census


def _count(folder: LakePath, name: str, grid: Grid) -> pl.DataFrame:
    # The empty piece marks the file as counted even if it has no ambient post.
    pieces = [(name, 0, 0, 0, 0, 0)]
    with for_pyarrow(folder / name) as source, pq.ParquetFile(source, read_dictionary=["via"]) as file:
        for group in range(file.num_row_groups):
            posts = file.read_row_group(group, ["created_at", "via", "revised_at"], use_threads=False)
            rows, steps = ambient_steps(posts, grid)
            distinct, starts, counts = np.unique(steps, return_index=True, return_counts=True)
            revisions = np.add.reduceat(posts["revised_at"].to_numpy().view(np.uint64)[rows], starts)
            is_consecutive = rows[starts + counts - 1] - rows[starts] == counts - 1
            first_rows = np.where(is_consecutive, rows[starts], -1)
            pieces += [(name, group, *piece) for piece in zip(distinct, first_rows, counts, revisions, strict=True)]
    return pl.DataFrame(pieces, schema=CENSUS, orient="row").with_columns(pl.col("row").replace(-1, None))

"""A batch is a run of windows that one task counts or ranks. Its counts are files, which later runs may reuse."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from groundswell.lake.post_range import PostRange
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.spilling import scan_spilled
from groundswell.times import Ints

Kind = Literal["tags", "pairs"]


@dataclass(frozen=True)
class Batch:
    windows: pl.DataFrame
    """Each `window`, its `n_posts`, and their `start` and `end` among `posts`."""
    posts: PostRange

    @classmethod
    def of(cls, timeline: Timeline, first: int, last: int) -> "Batch":
        posts, windows = timeline.posts_of(first, last), np.arange(first, last + 1)
        start, n_posts = timeline.posts_before(windows) - posts.start, timeline.posts_in(windows)
        return cls(pl.DataFrame({"window": windows, "n_posts": n_posts, "start": start, "end": start + n_posts}), posts)


@dataclass(frozen=True)
class CountsFile:
    """Where the counts of windows `first` to `last` are. The file may hold other windows too."""

    path: LakePath
    first: int
    last: int

    def scan(self, first: int, last: int) -> pl.LazyFrame:
        return scan_spilled(self.path).filter(pl.col("window").is_between(max(first, self.first), min(last, self.last)))


def overlapping(files: list[CountsFile], first: int, last: int) -> list[CountsFile]:
    return [file for file in files if file.first <= last and file.last >= first]


def split_into_runs(windows: Ints, sizes: Ints, budget: int) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive `windows`. A run fits the budget, or is one window."""
    total = np.cumulative_sum(sizes, include_initial=True)
    breaks = np.append(np.flatnonzero(np.diff(windows) > 1) + 1, len(windows))
    runs, start = [], 0
    while start < len(windows):
        fitting = np.searchsorted(total, total[start] + budget, side="right") - 1
        end = max(start + 1, min(fitting, breaks[np.searchsorted(breaks, start, side="right")]))
        runs.append((int(windows[start]), int(windows[end - 1])))
        start = end
    return runs

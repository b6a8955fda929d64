"""The tasks that turn counts into rows: a run of windows' `topics` with their posts, or a share of their `pairs`."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from groundswell.config import Settings
from groundswell.lake.contracts import contract
from groundswell.lake.topic_ids import with_topic_ids
from groundswell.paths import LakePath
from groundswell.runtime.spilling import scan_spilled, spill_as, spilled
from groundswell.stages.topics.batches import Batch, CountsFile, overlapping
from groundswell.stages.topics.count_tasks import CountTask
from groundswell.stages.topics.method.base import Scene
from groundswell.stages.topics.method.describe import describe
from groundswell.stages.topics.method.incidence import Incidence, Shard
from groundswell.stages.topics.method.registry import find_topics
from groundswell.stages.topics.method.shifts import measure
from groundswell.times import Grid

TABLES = ("pairs", "topic_posts", "topics")
# The ledger's column that counts a table's rows in a window, or is 0 when they are.
COUNTED_BY = {"pairs": "n_pairs", "topic_posts": "n_topics", "topics": "n_topics"}


class Part(NamedTuple):
    """Staged rows of windows `first` to `last`."""

    table: str
    first: int
    last: int
    share: int

    def file(self, folder: LakePath) -> LakePath:
        return folder / self.table / f"{self.first}-{self.share}.arrow"


Outcome = tuple[list[Part], pl.DataFrame]
"""A task's parts, and the rows that it adds to each `window`, as `n_pairs` or `n_topics`."""


@dataclass(frozen=True)
class Scope:
    settings: Settings
    targets: range
    pairs: list[CountsFile]
    """Of the targets and their look-back."""
    folder: LakePath

    @property
    def window_start(self) -> pl.Expr:
        return Grid.of(self.settings.topics).start_of(pl.col("window")).alias("window_start")

    def stage(self, table: str, rows: pl.DataFrame, share: int = 0) -> Part:
        part = Part(table, self.targets.start, self.targets[-1], share)
        spill_as(contract(table).conform(rows), part.file(self.folder))
        return part


@dataclass(frozen=True)
class PairsTask:
    scope: Scope
    counted: CountTask
    share: int


@dataclass(frozen=True)
class RankTask:
    scope: Scope
    batch: Batch
    """The targets, and the earlier windows whose posts the method needs."""
    windows: pl.DataFrame
    """`n_posts` of each `window` in the whole look-back."""
    counted: list[CountTask]
    tag_counts: list[CountsFile]


def stage_pairs(task: PairsTask) -> Outcome:
    scope, tags = task.scope, spilled(task.counted.file("qualifying")).select("tag", "n")
    first, own = scope.targets.start, spilled(task.counted.share_of_pairs(task.share))
    pairs = _measured(scope, own.filter(pl.col("window").is_between(first, scope.targets[-1])), first)
    pairs = pairs.sort(pl.col("a").cast(pl.Int64) * tags.height + pl.col("b"))
    a, b = tags[pairs["a"]], tags[pairs["b"]]
    rows = pairs.with_columns(scope.window_start, tag_a=a["tag"], tag_b=b["tag"], n_a=a["n"], n_b=b["n"])
    return [scope.stage("pairs", rows, task.share)], rows.group_by("window").len("n_pairs")


def rank(task: RankTask) -> Outcome:
    scope, scene = task.scope, _scene(task)
    if not (found := find_topics(scene)):
        return [], pl.DataFrame()
    topics, members = describe(scene, found, task.batch.posts.read, scope.settings.tags)
    topics = with_topic_ids(topics.with_columns(scope.window_start))
    members = members.hstack(topics.select("window_start", "topic_id")[members["topic"]])
    parts = [scope.stage("topic_posts", members), scope.stage("topics", topics)]
    return parts, topics.group_by("window").len("n_topics")


def _measured(scope: Scope, pairs: pl.DataFrame, first: int) -> pl.DataFrame:
    """`pairs` are from window `first` on. Their measures depend only on earlier rows with their own keys."""
    topics, initials = scope.settings.topics, pairs["initial"]
    earliest = scope.targets.start - 2 * topics.history
    scans = [file.scan(earliest, first - 1) for file in overlapping(scope.pairs, earliest, first - 1)]
    if scans and pairs.height:
        near = pl.concat(scans).filter(pl.col("initial").is_between(initials.min(), initials.max()))
        pairs = pl.concat([near.join(pairs.lazy(), on="key", how="semi").collect(), pairs], rechunk=True)
    return measure(pairs, topics).filter(pl.col("window") >= first)


def _scene(task: RankTask) -> Scene:
    scope, posts = task.scope, task.batch.posts
    first, last = task.batch.windows["window"][0], scope.targets[-1]
    tags, shards, pairs, n_tags = [], [], [], 0
    for counted in task.counted:
        own = spilled(counted.file("qualifying"))
        start, end = np.searchsorted(own["window"].to_numpy(), [first, last + 1]).tolist()
        tags.append(own[start:end])
        # Each counting task numbered its own posts and tags from 0, and sliding windows share posts.
        for number, shard in enumerate(counted.shards):
            carriers, keys = (partial(spilled, counted.file(kind, number)) for kind in ("carriers", "keys"))
            shards.append(Shard(carriers, keys, range(start, end), n_tags, shard.start - posts.start))
        renumbered = scan_spilled(counted.pairs_file).with_columns(pl.col("a", "b") + (n_tags - start))
        pairs.append(renumbered.filter(pl.col("window").is_between(first, last)))
        n_tags += end - start
    return Scene(
        scope.settings.topics,
        scope.targets,
        task.windows,
        Incidence(pl.concat(tags, rechunk=True), len(posts), shards),
        lambda: _measured(scope, pl.concat(pairs).collect(), first),
        pl.concat([file.scan(task.windows["window"][0], last) for file in task.tag_counts]),
    )

"""Counts a batch that is too large for one task.

Its posts are divided into shards, and its tags into shares. A shard's task leaves a file for each share, and a share's
task reads one from each shard. That happens twice: to count tags, and then to count the pairs of those that qualify.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.config import Settings
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import scan_spilled, spill_as, spilled
from groundswell.stages.topics.count_tasks import (
    CountTask,
    Depth,
    count_shard,
    count_voices,
    keep_carriers,
    keep_pairs,
    qualify,
)
from groundswell.stages.topics.method.counting import binary_matrix, join_counts

Outcome = TypeVar("Outcome")


def count_in_shards(tasks: list[CountTask], settings: Settings, engine: Engine) -> list[pl.DataFrame]:
    """Writes each task's files. Returns the `n_untagged` and `n_capped` of each `window` in each shard."""

    def each(
        step: Callable[[Settings, CountTask, int], Outcome], times: Callable[[CountTask], int], label: str
    ) -> list[Outcome]:
        parts = [(task, number) for task in tasks for number in range(times(task))]
        return engine.map(partial(_do, step, settings), parts, label)

    drops = each(_tag_shard, lambda task: len(task.shards), "Tagging shards")
    each(_count_share_of_tags, lambda task: task.n_shares, "Counting tags")
    each(_qualify, lambda _: 1, "Choosing tags")
    tasks = [task for task in tasks if task.depth >= Depth.PAIRS]
    each(_divide_shard, lambda task: len(task.shards), "Dividing shards")
    each(_count_share_of_pairs, lambda task: task.n_shares, "Counting pairs")
    each(_join_pairs, lambda _: 1, "Joining pairs")
    return drops


def _do(
    step: Callable[[Settings, CountTask, int], Outcome], settings: Settings, part: tuple[CountTask, int]
) -> Outcome:
    return step(settings, *part)


def _tag_shard(settings: Settings, task: CountTask, shard: int) -> pl.DataFrame:
    counts, keys, authors, drops = count_shard(settings, task, shard, 1)
    spill_as(authors, task.file("authors", shard))
    names, carriers = counts.tags.select("window", "key"), counts.carriers
    spill_as((names, carriers.indices, carriers.indptr), task.file("tagged", shard))
    share_of_tag = names["key"].to_numpy() % task.n_shares
    for share in range(task.n_shares):
        rows = np.flatnonzero(share_of_tag == share)
        spill_as((counts.tags[rows], keys.drop("n_tags")[carriers[rows].indices]), task.file("uses", shard, share))
    return drops


def _count_share_of_tags(settings: Settings, task: CountTask, share: int) -> None:
    tags, keys = zip(*(spilled(task.file("uses", shard, share)) for shard in range(len(task.shards))), strict=True)
    spill_as(count_voices(settings, join_counts(pl.concat(tags)), pl.concat(keys)), task.file("tags", share))


def _qualify(settings: Settings, task: CountTask, _: int) -> None:
    tags = pl.concat(spilled(task.file("tags", share)) for share in range(task.n_shares))
    authors = pl.concat(spilled(task.file("authors", shard)) for shard in range(len(task.shards)))
    qualify(settings, task, tags, authors)


def _shares(task: CountTask, tags: pl.DataFrame) -> list[tuple[int, int]]:
    """Runs of the qualifying tags. A pair belongs to its first tag, so earlier tags have more, and shorter runs."""
    uses = np.cumulative_sum(tags["n"].to_numpy(), dtype=np.int64, include_initial=True)
    edges = np.searchsorted(uses, uses[-1] * (1 - np.sqrt(np.linspace(1, 0, task.n_shares + 1))))
    return list(pairwise(edges.tolist()))


def _divide_shard(settings: Settings, task: CountTask, shard: int) -> None:
    """A share gets the posts that have one of its tags, less their earlier tags."""
    tags, (names, posts, offsets) = spilled(task.file("qualifying")), spilled(task.file("tagged", shard))
    # A last, empty row stands for the tags that this shard lacks.
    carriers = binary_matrix(posts, np.append(offsets, offsets[-1]), len(task.shards[shard]))
    rows = tags.select(names.columns).join(names.with_row_index(), names.columns, "left", maintain_order="left")
    by_tag = keep_carriers(settings, task, shard, tags, carriers[rows["index"].fill_null(names.height).to_numpy()])
    by_post = by_tag.astype(bool).T.tocsr()
    for share, (start, end) in enumerate(_shares(task, tags)):
        has_tag = np.bincount(by_tag.indices[by_tag.indptr[start] : by_tag.indptr[end]])
        spill_as(by_post[np.flatnonzero(has_tag)][:, start:], task.file("posts", shard, share))


def _count_share_of_pairs(settings: Settings, task: CountTask, share: int) -> None:
    tags = spilled(task.file("qualifying"))
    start, end = _shares(task, tags)[share]
    by_post = sparse.vstack([spilled(task.file("posts", shard, share)) for shard in range(len(task.shards))], "csr")
    keep_pairs(settings, task, share, tags, by_post[:, : end - start].T.tocsr(), by_post)


def _join_pairs(_settings: Settings, task: CountTask, _: int) -> None:
    """Later windows and the cache need one file."""
    spill_as(scan_spilled(*map(task.share_of_pairs, range(task.n_shares))), task.pairs_file)

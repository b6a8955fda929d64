"""Counts a batch: its posts' tags, those that qualify, and their pairs."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.authors import author_key
from groundswell.config import Settings
from groundswell.lake.post_range import PostRange
from groundswell.paths import LakePath
from groundswell.runtime.spilling import spill_as
from groundswell.stages.topics.batches import Batch
from groundswell.stages.topics.method.counting import (
    TagCounts,
    apart_by_window,
    count_tags,
    some_authors,
    with_crowds,
    with_voices,
)
from groundswell.stages.topics.method.registry import method_named
from groundswell.stages.topics.method.seed_tags import is_seed, seed_reach
from groundswell.stages.topics.method.shifts import correlate
from groundswell.text.tags import columns_needed, tag_posts
from groundswell.times import ranges

# Each shard writes a file for each share, so shares cannot go on growing with shards.
MOST_SHARES = 64


class Depth(IntEnum):
    """How much is needed of a window. Each includes those before it."""

    TAGS = auto()
    PAIRS = auto()
    POSTS = auto()


@dataclass(frozen=True)
class CountTask:
    batch: Batch
    """It starts before `first` when the choice of seed tags looks back."""
    first: int
    depth: Depth
    tags_file: LakePath
    pairs_file: LakePath
    shards: list[PostRange]
    """Several, if the posts are too many for one task."""

    @property
    def last(self) -> int:
        return int(self.batch.windows["window"][-1])

    @property
    def n_shares(self) -> int:
        """The parts into which its tags and pairs are divided."""
        return min(len(self.shards), MOST_SHARES)

    def file(self, kind: str, *numbers: int) -> LakePath:
        return self.tags_file.with_suffix("-".join([".own", kind, *map(str, numbers)]))

    def share_of_pairs(self, share: int) -> LakePath:
        return self.file("pairs", share) if self.n_shares > 1 else self.pairs_file


def count(settings: Settings, task: CountTask) -> pl.DataFrame:
    """All the steps for a batch of one shard. Returns each `window` with its `n_untagged` and `n_capped`."""
    topics = settings.topics
    # Most tags are rare, and they matter only as history.
    at_least = 1 if method_named(topics.method).reach(topics).tags or seed_reach(topics) else topics.min_count
    counts, keys, authors, drops = count_shard(settings, task, 0, at_least)
    tags = qualify(settings, task, count_voices(settings, counts, keys), authors)
    if task.depth >= Depth.PAIRS:
        by_tag = keep_carriers(settings, task, 0, tags, counts.carriers[tags["row"].to_numpy()])
        keep_pairs(settings, task, 0, tags, by_tag, by_tag.T.tocsr())
    return drops


def count_shard(
    settings: Settings, task: CountTask, shard: int, at_least: int
) -> tuple[TagCounts, pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Its tags, its posts' keys, some of each window's authors, and each window's `n_untagged` and `n_capped`."""
    posts, needs_voices = task.shards[shard], method_named(settings.topics.method).needs_voices
    edges = (pl.col("start", "end") - (posts.start - task.batch.posts.start)).clip(0, len(posts))
    windows = task.batch.windows.with_columns(edges)
    start, end = windows["start"].to_numpy(), windows["end"].to_numpy()

    for_voices = ["title", "text", "source", "author"] if needs_voices else []
    table = posts.read(sorted({*columns_needed(settings.tags), *for_voices}))
    tagged = tag_posts(table, settings.tags)
    n_tags = np.diff(tagged.offsets).astype(np.int16)
    keys = pl.DataFrame({"text_key": tagged.text_key, "author_key": np.zeros(len(posts), np.uint64), "n_tags": n_tags})
    authors = pl.DataFrame()
    if needs_voices:
        if table["author"].null_count < len(table):
            named = pl.DataFrame(table.select(["source", "author"]))
            keys = keys.with_columns(named.select(author_key=author_key().fill_null(0)))
        window = np.repeat(windows["window"].to_numpy(), end - start)
        authors = some_authors(keys.select("author_key")[ranges(start, end)].with_columns(window=window))
    if task.depth == Depth.POSTS:
        spill_as(keys, task.file("keys", shard))
    flagged = {"n_untagged": np.flatnonzero(n_tags == 0), "n_capped": np.flatnonzero(tagged.is_capped)}
    drops = {name: np.searchsorted(own, end) - np.searchsorted(own, start) for name, own in flagged.items()}
    own_drops = windows.select("window", **drops).filter(pl.col("window") >= task.first)
    return count_tags(tagged, windows, at_least), keys, authors, own_drops


def count_voices(settings: Settings, counts: TagCounts, keys: pl.DataFrame) -> pl.DataFrame:
    if method_named(settings.topics.method).needs_voices:
        return with_voices(counts, keys)
    return counts.tags.with_columns(voices="n", crowd_voices="n")


def qualify(settings: Settings, task: CountTask, every_tag: pl.DataFrame, authors: pl.DataFrame) -> pl.DataFrame:
    """Writes the batch's history. Returns the tags that qualify, by window and tag, with their `row` in `every_tag`."""
    topics, is_own = settings.topics, pl.col("window") >= task.first
    every_tag = with_crowds(every_tag, authors) if authors.height else every_tag.with_columns(has_crowd=True)
    history = every_tag.select("window", "key", "n", "voices", "has_crowd")
    has_history = method_named(topics.method).reach(topics).tags
    spill_as(history.filter(is_own) if has_history else history.clear(), task.tags_file)
    if task.depth == Depth.TAGS:
        return every_tag.clear()
    tags = every_tag.with_row_index("row").filter(is_own, pl.col("n") >= topics.min_count).sort("window", "tag")
    tags = tags.with_columns(is_seed=is_seed(tags, every_tag, task.batch.windows, topics))
    if task.depth == Depth.POSTS or task.n_shares > 1:
        spill_as(tags.drop("row"), task.file("qualifying"))
    return tags


def keep_carriers(
    settings: Settings, task: CountTask, shard: int, tags: pl.DataFrame, carriers: sparse.csr_array
) -> sparse.csr_array:
    """Leaves the qualifying `tags` by a shard's posts for ranking. Returns them as pairs are counted from them."""
    if task.depth == Depth.POSTS:
        spill_as((carriers.indices, carriers.indptr), task.file("carriers", shard))
    return apart_by_window(carriers, tags["window"].to_numpy(), settings.topics.span)


def keep_pairs(
    settings: Settings,
    task: CountTask,
    share: int,
    tags: pl.DataFrame,
    by_tag: sparse.csr_array,
    by_post: sparse.csr_array,
) -> None:
    """The matrices have the last of the qualifying `tags`."""
    # Numba is slow to load, and most runs that import this stage count nothing.
    from groundswell.stages.topics.method.pair_counting import count_pairs

    pairs = count_pairs(by_tag, by_post, settings.topics.min_count)
    pairs = pairs.with_columns(pl.col("a", "b") + (tags.height - by_post.shape[1]))
    has_seed = tags["is_seed"].gather(pairs["a"]) | tags["is_seed"].gather(pairs["b"])
    spill_as(correlate(pairs.filter(has_seed), tags, task.batch.windows), task.share_of_pairs(share))

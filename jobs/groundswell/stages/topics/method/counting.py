"""Counts tags in many windows at once.

A tag in a window is one row of a sparse matrix over posts, so the pairs of every window come from one product.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.hashing import stable_hash
from groundswell.times import Ints, ranges

# With fewer authors than this, posts are a few outlets' articles, and each is a voice. With this many they are a crowd.
CROWD = 10


@dataclass(frozen=True)
class TaggedPosts:
    vocabulary: pl.Series
    matrix: sparse.csr_array
    """Posts by vocabulary."""
    posts: pl.DataFrame
    """`is_capped`, `n_tags`, `text_key` and `author_key`. A key is 0 where it is unknown."""


@dataclass(frozen=True)
class Incidence:
    """Which posts carry which tags."""

    tags: pl.DataFrame
    """A row for each tag in each window: `window`, `tag`, its hash `key`, its posts `n`, and its voices."""
    carriers: sparse.csr_array
    """Those rows by posts."""

    def posts_with(self, tag: int) -> Ints:
        posts: Ints = self.carriers.indices[self.carriers.indptr[tag] : self.carriers.indptr[tag + 1]]
        return posts

    def select(self, condition: pl.Expr) -> "Incidence":
        """The rows that meet `condition`, ordered by window and tag."""
        tags = self.tags.with_row_index("row").filter(condition).sort("window", "tag")
        return Incidence(tags.drop("row"), self.carriers[tags["row"].to_numpy()])


def binary_matrix(indices: np.ndarray, offsets: np.ndarray, n_columns: int) -> sparse.csr_array:
    index_type = sparse.get_index_dtype(maxval=max(len(indices), n_columns))
    arrays = (np.ones(len(indices), np.int32), indices.astype(index_type, copy=False), offsets.astype(index_type))
    return sparse.csr_array(arrays, shape=(len(offsets) - 1, n_columns))


def join_shards(shards: list[TaggedPosts]) -> TaggedPosts:
    vocabulary = pl.concat([shard.vocabulary for shard in shards]).unique().sort()
    codes = [vocabulary.search_sorted(shard.vocabulary).to_numpy()[shard.matrix.indices] for shard in shards]
    offsets = np.cumulative_sum(
        np.concatenate([np.diff(shard.matrix.indptr) for shard in shards]), include_initial=True
    )
    matrix = binary_matrix(np.concatenate(codes), offsets, len(vocabulary))
    return TaggedPosts(vocabulary, matrix, pl.concat([shard.posts for shard in shards]))


def count_tags(tagged: TaggedPosts, windows: pl.DataFrame, *, with_voices: bool, at_least: int) -> Incidence:
    """The tags that `at_least` posts carry in each `window`, whose posts run from `start` to `end`.

    `crowd_voices` is the smaller of a tag's distinct authors and its distinct texts. So is `voices` if the window
    `has_crowd`; if not, only texts count. Without `with_voices` both are `n`.
    """
    starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
    n_posts = tagged.posts.height
    post_of_row = ranges(starts, ends).astype(np.int32)
    windows_overlap = len(post_of_row) != n_posts
    by_tag = (tagged.matrix[post_of_row] if windows_overlap else tagged.matrix).tocsc()

    # A tag's rows are in time order, so its column falls apart into one run for each window.
    window_of_entry = np.repeat(np.arange(windows.height, dtype=np.int32), ends - starts)[by_tag.indices]
    is_edge = np.zeros(by_tag.nnz + 1, bool)
    is_edge[1:-1] = window_of_entry[1:] != window_of_entry[:-1]
    is_edge[by_tag.indptr] = True
    edges = np.flatnonzero(is_edge)
    carriers = binary_matrix(post_of_row[by_tag.indices] if windows_overlap else by_tag.indices, edges, n_posts)

    starts_of_tags = edges[:-1]
    if at_least > 1:
        common = np.flatnonzero(np.diff(edges) >= at_least)
        starts_of_tags, carriers = starts_of_tags[common], carriers[common]

    window_of_tag = window_of_entry[starts_of_tags]
    texts = crowd_voices = n = np.diff(carriers.indptr)
    has_crowd = np.ones(len(n), bool)
    if with_voices:
        authors = tagged.posts["author_key"]
        posts_of_windows = binary_matrix(post_of_row, np.cumulative_sum(ends - starts, include_initial=True), n_posts)
        has_crowd = (_distinct(posts_of_windows, authors) >= CROWD)[window_of_tag]
        texts = _distinct(carriers, tagged.posts["text_key"])
        crowd_voices = np.minimum(texts, _distinct(carriers, authors))
    counts = {"n": n, "voices": np.where(has_crowd, crowd_voices, texts), "crowd_voices": crowd_voices}
    codes = np.searchsorted(by_tag.indptr, starts_of_tags, side="right") - 1
    named = tagged.vocabulary.gather(codes).to_frame("tag").with_columns(key=stable_hash(pl.col("tag")))
    named = named.with_columns(window=windows["window"].gather(window_of_tag), has_crowd=has_crowd)
    return Incidence(named.hstack(pl.DataFrame(counts).cast(pl.Int32)), carriers)


def apart_by_window(incidence: Incidence, span: int) -> sparse.csr_array:
    """The carriers, with overlapping windows given their own copies of their posts, so tags meet only within one."""
    carriers = incidence.carriers
    if span == 1:
        return carriers
    copy = np.repeat(incidence.tags["window"].to_numpy() % span, np.diff(carriers.indptr))
    return binary_matrix(carriers.indices + copy * carriers.shape[1], carriers.indptr, carriers.shape[1] * span)


def _distinct(carriers: sparse.csr_array, keys: pl.Series) -> np.ndarray:
    """How many different keys each row's posts have. Every unknown key differs from all others."""
    post = pl.int_range(pl.len(), dtype=pl.Int32)
    first_with_key = pl.when(pl.col("key") == 0).then(post).otherwise(pl.col("post").first().over("key"))
    group = keys.to_frame("key").with_columns(post=post).select(first_with_key).to_series().to_numpy()
    if (group != np.arange(len(keys))).any():
        carriers = carriers @ binary_matrix(group, np.arange(len(keys) + 1), len(keys))
    return np.asarray(np.diff(carriers.indptr))

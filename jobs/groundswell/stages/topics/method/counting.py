"""Counts tags in many windows at once.

A tag in a window is one row of a sparse matrix over posts, so the pairs of every window come from one product.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.hashing import stable_hash
from groundswell.text.tags import Tagged
from groundswell.text.tags.arrays import number
from groundswell.times import Ints, ranges

# With fewer authors than this, posts are a few outlets' articles, and each is a voice. With this many they are a crowd.
CROWD = 10


@dataclass(frozen=True)
class TagCounts:
    tags: pl.DataFrame
    """A row for each tag in each window: `window`, `tag`, its hash `key`, and its posts `n`."""
    carriers: sparse.csr_array
    """Those rows by posts."""


def binary_matrix(indices: np.ndarray, offsets: np.ndarray, n_columns: int) -> sparse.csr_array:
    index_type = sparse.get_index_dtype(maxval=max(len(indices), n_columns))
    arrays = (np.ones(len(indices), np.int32), indices.astype(index_type, copy=False), offsets.astype(index_type))
    return sparse.csr_array(arrays, shape=(len(offsets) - 1, n_columns))


def count_tags(tagged: Tagged, windows: pl.DataFrame, at_least: int) -> TagCounts:
    """The tags that `at_least` posts carry in each `window`, whose posts run from `start` to `end`."""
    starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
    by_post = binary_matrix(tagged.codes, tagged.offsets, len(tagged.vocabulary))
    n_posts, post_of_row = by_post.shape[0], ranges(starts, ends).astype(np.int32)
    windows_overlap = len(post_of_row) != n_posts
    by_tag = (by_post[post_of_row] if windows_overlap else by_post).tocsc()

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
    codes = np.searchsorted(by_tag.indptr, starts_of_tags, side="right") - 1
    window, n = windows["window"].gather(window_of_entry[starts_of_tags]), np.diff(carriers.indptr).astype(np.int32)
    named = tagged.vocabulary.gather(codes).to_frame("tag")
    return TagCounts(named.with_columns(key=stable_hash(pl.col("tag")), window=window, n=n), carriers)


def join_counts(tags: pl.DataFrame) -> TagCounts:
    """Adds up rows that several shards have counted. Each row's `n` posts are numbered on from those of the last."""
    joined = (
        tags.with_row_index("row")
        .group_by("window", "key")
        .agg(pl.col("tag").first(), pl.col("n").sum(), "row")
        .select(*tags.columns, "row")
    )
    rows, ends = joined["row"].explode().drop_nulls().to_numpy(), tags["n"].cum_sum().to_numpy()
    posts = ranges((ends - tags["n"].to_numpy())[rows], ends[rows])
    offsets = np.cumulative_sum(joined["n"].to_numpy(), include_initial=True)
    return TagCounts(joined.drop("row"), binary_matrix(posts, offsets, len(posts)))


def with_voices(counts: TagCounts, posts: pl.DataFrame) -> pl.DataFrame:
    """Adds each tag's distinct texts as `voices`, and the smaller of those and its authors as `crowd_voices`."""
    texts, authors = (_distinct(counts.carriers, posts[key].to_numpy()) for key in ("text_key", "author_key"))
    return counts.tags.with_columns(voices=texts, crowd_voices=np.minimum(texts, authors))


def some_authors(authors: pl.DataFrame) -> pl.DataFrame:
    """Enough rows of `window` and `author_key` to show whether each window has a crowd."""
    is_new = (pl.col("author_key") == 0) | pl.struct("window", "author_key").is_first_distinct()
    return authors.filter(is_new).filter(pl.int_range(pl.len()).over("window") < CROWD)


def with_crowds(tags: pl.DataFrame, authors: pl.DataFrame) -> pl.DataFrame:
    """Adds `has_crowd`. In a window that has one, `voices` are `crowd_voices`."""
    crowds = some_authors(authors)["window"].value_counts().filter(count=CROWD)["window"]
    has_crowd = pl.col("window").is_in(crowds.implode())
    return tags.with_columns(has_crowd=has_crowd, voices=pl.when(has_crowd).then("crowd_voices").otherwise("voices"))


def apart_by_window(carriers: sparse.csr_array, window: Ints, span: int) -> sparse.csr_array:
    """Gives overlapping windows their own copies of their posts, so that tags meet only within one."""
    if span == 1:
        return carriers
    copy = np.repeat(window % span, np.diff(carriers.indptr))
    return binary_matrix(carriers.indices + copy * carriers.shape[1], carriers.indptr, carriers.shape[1] * span)


def _distinct(carriers: sparse.csr_array, keys: np.ndarray) -> np.ndarray:
    """How many different keys each row's posts have. Every unknown key differs from all others."""
    known, group = np.flatnonzero(keys), np.arange(len(keys))
    numbers, firsts = number(keys[known])
    if len(firsts) < len(known):
        group[known] = known[firsts][numbers]
        carriers = carriers @ binary_matrix(group, np.arange(len(keys) + 1), len(keys))
    return np.asarray(np.diff(carriers.indptr), np.int32)

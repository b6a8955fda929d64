"""Counts the posts that tags have in common: a sparse product that keeps only what reaches the threshold."""

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.stages.topics.method.counting import Incidence, apart_by_window

Indexes = NDArray[np.int32]


def count_pairs(incidence: Incidence, span: int, min_count: int, share: tuple[int, int]) -> pl.DataFrame:
    """Rows `a` < `b` of `incidence`, one of them marked `is_seed`, that have `n_both` >= `min_count` posts in common.

    `share` = (i, k) asks for only the i-th of k disjoint parts of those pairs.
    """
    by_tag = apart_by_window(incidence, span)
    by_post = by_tag.T.tocsr()
    is_seed = incidence.tags["is_seed"].to_numpy()
    seeds = np.flatnonzero(is_seed)[share[0] :: share[1]].astype(np.int32)
    arrays = (by_tag.indptr, by_tag.indices, by_post.indptr, by_post.indices)
    tag_starts, posts, post_starts, tags = (array.astype(np.int32, copy=False) for array in arrays)
    found = []
    # Each call fills the room it is given, which is never too little for one seed.
    room = np.empty((3, 2 * len(is_seed)), np.int32)
    while len(seeds):
        n_seeds, n_pairs = _count(tag_starts, posts, post_starts, tags, seeds, min_count, room)
        found.append(room[:, :n_pairs].copy())
        seeds = seeds[n_seeds:]
    seed, other, n_both = np.concatenate([room[:, :0], *found], axis=1)
    pairs = pl.DataFrame({"a": np.minimum(seed, other), "b": np.maximum(seed, other), "n_both": n_both})
    return pairs.filter((seed < other) | ~is_seed[other])


@numba.njit(cache=True, nogil=True)
def _count(
    tag_starts: Indexes,
    posts: Indexes,
    post_starts: Indexes,
    tags: Indexes,
    seeds: Indexes,
    min_count: int,
    found: Indexes,
) -> tuple[int, int]:
    """Writes (seed, other tag, posts with both) to `found`. Returns how many seeds it did, and how many it wrote."""
    n_tags, n_found = len(tag_starts) - 1, 0
    counts, met = np.zeros(n_tags, np.int32), np.zeros(n_tags + 1, np.int32)
    for n_done in range(len(seeds)):
        if n_found + n_tags > found.shape[1]:
            return n_done, n_found
        seed, n_met = seeds[n_done], 0
        for entry in range(tag_starts[seed], tag_starts[seed + 1]):
            for place in range(post_starts[posts[entry]], post_starts[posts[entry] + 1]):
                # With no branch here, the processor has nothing to mispredict.
                other = tags[place]
                met[n_met] = other
                n_met += counts[other] == 0
                counts[other] += 1
        for place in range(n_met):
            other = met[place]
            found[0, n_found], found[1, n_found], found[2, n_found] = seed, other, counts[other]
            n_found += counts[other] >= min_count
            counts[other] = 0
    return len(seeds), n_found

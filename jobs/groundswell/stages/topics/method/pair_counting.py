"""Counts the posts that tags have in common: a sparse product that keeps only what reaches the threshold."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from groundswell.compiling import compiled_allocating

Indexes = NDArray[np.int32]


def count_pairs(by_tag: sparse.csr_array, by_post: sparse.csr_array, min_count: int) -> pl.DataFrame:
    """Tags `a` < `b` that have `n_both` >= `min_count` posts in common.

    `by_post` is posts by tags, with each post's tags in order. `by_tag` has its first columns, one for each `a`.
    """
    arrays = (by_tag.indptr, by_tag.indices, by_post.indptr, by_post.indices)
    tag_starts, posts, post_starts, tags = (array.astype(np.int32, copy=False) for array in arrays)
    unseen = np.column_stack([post_starts[:-1], post_starts[1:]])
    # Each call fills the room it is given, which is never too little for one tag.
    room = np.empty((3, 2 * by_post.shape[1]), np.int32)
    found, n_done = [room[:, :0]], 0
    while n_done < by_tag.shape[0]:
        n_done, n_pairs = _count(tag_starts, posts, unseen, tags, n_done, min_count, room)
        found.append(room[:, :n_pairs].copy())
    return pl.DataFrame(dict(zip(["a", "b", "n_both"], np.concatenate(found, axis=1), strict=True)))


@compiled_allocating
def _count(
    tag_starts: Indexes, posts: Indexes, unseen: Indexes, tags: Indexes, first: int, min_count: int, found: Indexes
) -> tuple[int, int]:
    """Writes (a, b, posts with both) to `found`, from tag `first` on. Returns the next tag, and how many it wrote.

    `unseen` has the start and end of each post's tags that have not yet been `a`.
    """
    n_tags, n_found = found.shape[1] // 2, 0
    counts, met = np.zeros(n_tags, np.int32), np.zeros(n_tags + 1, np.int32)
    for a in range(first, len(tag_starts) - 1):
        if n_found > n_tags:
            return a, n_found
        n_met = 0
        for entry in range(tag_starts[a], tag_starts[a + 1]):
            post = posts[entry]
            unseen[post, 0] += 1
            for place in range(unseen[post, 0], unseen[post, 1]):
                # With no branch here, the processor has nothing to mispredict.
                b = tags[place]
                met[n_met] = b
                n_met += counts[b] == 0
                counts[b] += 1
        for place in range(n_met):
            b = met[place]
            found[0, n_found], found[1, n_found], found[2, n_found] = a, b, counts[b]
            n_found += counts[b] >= min_count
            counts[b] = 0
    return len(tag_starts) - 1, n_found

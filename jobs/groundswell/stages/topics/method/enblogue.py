"""enBlogue (Alvanaki, Michel, Ramamritham and Weikum, 2012): topics are tag pairs whose correlation shifts."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.stages.topics.method.base import Method, Reach, Scene, Topic
from groundswell.stages.topics.method.shifts import ABSENT, Floats, earlier_rows, faded_shifts
from groundswell.times import Ints, ranges

# Pairs merge when 4 in 5 of the smaller one's posts are also the other's.
SHARED, OUT_OF = 4, 5


def find_topics(scene: Scene) -> Iterator[Topic]:
    text_order = scene.incidence.tags["tag"].rank("dense").to_numpy().astype(np.int64)
    candidates, by_post = _candidates(scene), scene.incidence.carriers.T.tocsr()
    window, score, a, b, n_both = (candidates[name].to_numpy() for name in ("window", "score", "a", "b", "n_both"))
    by_text = text_order[a] * (len(text_order) + 1) + text_order[b]
    for start, end in pairwise([*np.unique(window, return_index=True)[1], len(window)]):
        own = slice(start, end)
        topics = _merged(scene, by_post, int(window[start]), score[own], by_text[own], a[own], b[own], n_both[own])
        yield from islice(topics, scene.settings.top)


def _merged(
    scene: Scene, by_post: sparse.csr_array, window: int, score: Floats, by_text: Ints, a: Ints, b: Ints, n_both: Ints
) -> Iterator[Topic]:
    """One window's topics, best first. The best pair still free leads each, and takes the pairs that merge with it."""
    is_free = np.ones(len(score), bool)
    while is_free.any():
        best = np.flatnonzero(is_free & (score == score.max(where=is_free, initial=0)))
        lead = best[by_text[best].argmin()]
        with_a, with_b = scene.incidence.posts_with(a[lead]), scene.incidence.posts_with(b[lead])
        posts = np.intersect1d(with_a, with_b, assume_unique=True)
        merged = _merging_with(by_post, posts, a, b, n_both, is_free)
        is_free[merged] = False
        merged = merged[np.lexsort((by_text[merged], -score[merged]))]
        yield Topic(window, float(score[lead]), np.column_stack([a[merged], b[merged]]).ravel().tolist(), posts)


def _candidates(scene: Scene) -> pl.DataFrame:
    """For each target window, its pairs that have a score, and those that are absent now but still fading."""
    pairs, settings = scene.pairs, scene.settings
    earlier = earlier_rows(pairs, settings.history)
    window, shift = pairs["window"].to_numpy(), pairs["shift"].to_numpy()
    found = [pairs.select("window", "score", "a", "b", "n_both")]
    has_recurred = np.zeros(pairs.height, bool)
    for ahead in range(1, settings.history + 1):
        has_recurred[earlier[ahead][earlier[ahead] != ABSENT]] = True
        is_target = (window + ahead >= scene.targets.start) & (window + ahead < scene.targets.stop)
        last_seen = np.flatnonzero(~has_recurred & is_target)
        faded = faded_shifts(shift, earlier[:, last_seen], settings.decay, ahead)
        best_rows = earlier[faded.argmax(axis=0), last_seen]
        best = pairs.select("a", "b", "n_both")[best_rows]
        found.append(best.with_columns(window=window[last_seen] + ahead, score=faded.max(axis=0)))
    competes = (pl.col("score") > 0) & (pl.col("window") >= scene.targets.start)
    return pl.concat(found, how="diagonal").filter(competes).sort("window")


def _merging_with(by_post: sparse.csr_array, posts: Ints, a: Ints, b: Ints, n_both: Ints, is_free: np.ndarray) -> Ints:
    """The free pairs that share enough of `posts`."""
    starts, ends = by_post.indptr[posts], by_post.indptr[posts + 1]
    position, tag = np.repeat(np.arange(len(posts)), ends - starts), by_post.indices[ranges(starts, ends)]
    hits = np.bincount(tag, minlength=by_post.shape[1])
    # A pair cannot share more posts than either of its tags does, which rules out nearly all of them.
    near = np.flatnonzero((hits > 0)[a] & is_free)
    needed = SHARED * np.minimum(n_both[near], len(posts))
    may_merge = OUT_OF * np.minimum(hits[a[near]], hits[b[near]]) >= needed
    near, needed = near[may_merge], needed[may_merge]

    involved, (first, second) = np.unique(np.stack([a[near], b[near]]), return_inverse=True)
    slot = np.searchsorted(involved, tag).clip(max=len(involved) - 1)
    is_involved = involved[slot] == tag
    position, slot = position[is_involved], slot[is_involved]
    carried = np.zeros((len(involved), len(posts) // 8 + 1), np.uint8)
    np.bitwise_or.at(carried, (slot, position // 8), (1 << position % 8).astype(np.uint8))
    shared = np.bitwise_count(carried[first] & carried[second]).sum(axis=1, dtype=np.int64)
    merging: Ints = near[OUT_OF * shared >= needed]
    return merging


ENBLOGUE = Method(find_topics, lambda settings: Reach(posts=settings.history))

"""The paper's baseline, which `okapi` is measured against: every term of every earlier post, with no filter.

Every post that has terms is saved, in order. Its `stamp` is its own number, and its `number` is its story's.
"""

import numpy as np
from scipy import sparse

from groundswell.compiling import compiled
from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.reading_queue import ReadingQueue, enqueue
from groundswell.stages.stories.method.saved import TERM, Saved
from groundswell.stages.stories.method.terms import Array
from groundswell.text.tags.arrays import offsets_of

CELLS_PER_BLOCK = 1 << 24


def with_posts(saved: Saved, documents: Documents, numbers: Array) -> Saved:
    """The rows are as wide as the longest post so far."""
    sizes, n_old = np.diff(documents.offsets), len(saved.stories)
    has_terms = sizes > 0
    wider = max(0, sizes.max(initial=0) - saved.terms.shape[1])
    saved = saved._replace(terms=np.pad(saved.terms, ((0, 0), (0, wider)))).grown(n_old + has_terms.sum())
    new = saved.stories[n_old:]
    new["stamp"], new["changed_at"] = numbers[has_terms], documents.times[has_terms]
    new["n_terms"], new["norm"] = sizes[has_terms], 1
    is_used = np.arange(saved.terms.shape[1]) < new["n_terms"][:, None]
    saved.terms[n_old:][is_used] = documents.entries[["term", "weight"]].astype(TERM)
    return saved


def judge_all(saved: Saved, queue: ReadingQueue, documents: Documents, threshold: float, verdicts: Array) -> None:
    """`documents` are the last that were saved."""
    posts = np.flatnonzero(np.diff(documents.offsets))
    nearest, verdicts["score"][posts] = _nearest_earlier(saved, documents.entries["query"], len(posts))
    _cite(saved.stories, queue, posts, nearest, threshold, verdicts)


def _nearest_earlier(saved: Saved, query: Array, n_new: int) -> tuple[Array, Array]:
    """For each of the last posts, the slot of the most similar earlier one and their similarity, at least 0."""
    sizes = saved.stories["n_terms"]
    entries, offsets = saved.terms[np.arange(saved.terms.shape[1]) < sizes[:, None]], offsets_of(sizes)
    distinct, columns = np.unique(entries["term"], return_inverse=True)
    n_old = len(sizes) - n_new
    weights = sparse.csr_array((entries["weight"].copy(), columns, offsets), (len(sizes), len(distinct)))
    queries = weights[n_old:]
    queries.data = query.copy()
    nearest, similarity = np.zeros(n_new, np.int64), np.zeros(n_new)
    block = max(1, min(512, CELLS_PER_BLOCK // max(len(sizes), 1)))
    for start in range(0, n_new, block):
        rows = slice(start, start + block)
        scores = np.tril((queries[rows] @ weights[: n_old + rows.stop].T).toarray(), n_old + start - 1)
        nearest[rows], similarity[rows] = scores.argmax(axis=1), scores.max(axis=1)
    return nearest, similarity


@compiled
def _cite(stories: Array, queue: ReadingQueue, posts: Array, nearest: Array, threshold: float, verdicts: Array) -> None:
    for at in range(len(posts)):
        verdict, slot = verdicts[posts[at]], len(stories) - len(posts) + at
        if verdict["score"] < threshold:
            stories[slot]["number"], story = verdict["number"], stories[slot]
            verdict["n_unqueued"] = enqueue(queue, stories, slot)
        else:
            stories[slot]["number"] = stories[nearest[at]]["number"]
            story = stories[np.searchsorted(stories["stamp"], stories[slot]["number"])]
            story["n_citations"] += 1
        verdict["story"], verdict["n_citations"] = story["number"], story["n_citations"]

"""The paper's baseline, which `okapi` is measured against: every term of every earlier document, with no filter."""

import numpy as np
from scipy import sparse

from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.terms import Array

CELLS_PER_BLOCK = 1 << 24


def nearest_earlier(documents: Documents) -> tuple[Array, Array]:
    """For each document, the most similar earlier one and their similarity, which is 0 if there is none."""
    distinct, columns = np.unique(documents.entries["term"], return_inverse=True)
    size = len(documents.times)
    queries, weights = (
        sparse.csr_array((documents.entries[name].copy(), columns, documents.offsets), (size, len(distinct)))
        for name in ("query", "weight")
    )
    nearest, similarity = np.zeros(size, np.int64), np.zeros(size)
    block = max(1, min(512, CELLS_PER_BLOCK // max(size, 1)))
    for start in range(0, size, block):
        rows = slice(start, start + block)
        scores = np.tril((queries[rows] @ weights[: rows.stop].T).toarray(), start - 1)
        nearest[rows], similarity[rows] = scores.argmax(axis=1), scores.max(axis=1)
    return nearest, similarity

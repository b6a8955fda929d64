"""Sets of posts, as their rows in order, and the terms of a batch of posts. A set costs only its own size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from groundswell.compiling import compiled_if_long
from groundswell.text.tags.arrays import Flags, Ints, spans

Floats = NDArray[np.float32]
NO_ROWS: Ints = np.empty(0, np.int64)
PASSES = 20
"""About how often a batch is summed."""


def union(*sets: Ints) -> Ints:
    rows = np.sort(np.concatenate([NO_ROWS, *sets]))
    return rows[np.diff(rows, prepend=-1) > 0]


def are_among(rows: Ints, others: Ints) -> Flags:
    found: Flags = np.append(others, -1)[others.searchsorted(rows)] == rows
    return found


def common(rows: Ints, others: Ints) -> Ints:
    return rows[are_among(rows, others)]


def without(rows: Ints, others: Ints) -> Ints:
    return rows[~are_among(rows, others)]


@dataclass(frozen=True)
class Postings:
    """One batch's uses of terms, by post and by term. Posts are numbered within it."""

    offsets: Ints
    terms: Ints
    """Post i has those from offsets[i] to offsets[i + 1]."""
    distinct: Ints
    post_offsets: Ints
    posts: Ints
    """Likewise for the i-th of the `distinct` terms."""

    @classmethod
    def of(cls, matrix: csr_array, distinct: Ints) -> "Postings":
        """The matrix has a column for each of the `distinct` terms, which are in order."""
        matrix.sum_duplicates()
        by_term = matrix.tocsc()
        return cls(matrix.indptr, distinct[matrix.indices], distinct, by_term.indptr, by_term.indices)

    def terms_of(self, posts: Ints) -> tuple[Ints, Ints]:
        """For each use in these posts, the place in `posts`, and the term."""
        lengths = self.offsets[posts + 1] - self.offsets[posts]
        return np.repeat(np.arange(len(posts)), lengths), self.terms[spans(self.offsets[posts], lengths)]

    def posts_of(self, terms: Ints) -> tuple[Ints, Ints]:
        """For each use of these terms, the place in `terms`, and the post."""
        starts, ends = self._ranges(terms)
        return np.repeat(np.arange(len(terms)), ends - starts), self.posts[spans(starts, ends - starts)]

    def sums(self, terms: Ints, weights: Floats) -> Floats:
        """For each post, the sum of the weights of those `terms` that it has."""
        sums = np.zeros(len(self.offsets) - 1, np.float32)
        compiled_if_long(PASSES * len(self.posts), _add)(sums, *self._ranges(terms), self.posts, weights)
        return sums

    def _ranges(self, terms: Ints) -> tuple[Ints, Ints]:
        starts, ends = self.post_offsets[self.distinct.searchsorted(np.array([terms, terms + 1], self.distinct.dtype))]
        return starts, ends


def _add(sums: Floats, starts: Ints, ends: Ints, posts: Ints, weights: Floats) -> None:
    for term in range(len(weights)):
        weight = weights[term]
        # Unsigned places spare the test for a negative index.
        for use in range(np.uint32(starts[term]), np.uint32(ends[term])):
            sums[np.uint32(posts[use])] += weight

"""Posts as the detector sees them: in order, each with its strongest terms first."""

from typing import NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.stories.method.terms import Array, Terms
from groundswell.text.tags.arrays import offsets_of, spans

# `weight` is what a saved story keeps, and `query` is what that is multiplied by in a comparison.
WEIGHED = np.dtype([("term", "u4"), ("word", "i4"), ("weight", "f4"), ("query", "f4")])


class Documents(NamedTuple):
    offsets: Array
    entries: Array
    brevity: Array
    """Near 1 for a short post, near 0 for an article."""
    times: Array
    """In microseconds."""
    vectors: Array
    """Unit embeddings, or no columns."""

    def part(self, start: int, end: int) -> "Documents":
        offsets = self.offsets[start : end + 1]
        per_post = (column[start:end] for column in (self.brevity, self.times, self.vectors))
        return Documents(offsets - offsets[0], self.entries[offsets[0] : offsets[-1]], *per_post)


class Post(NamedTuple):
    entries: Array
    brevity: float
    time: int
    vector: Array


@inner
def post_at(documents: Documents, row: int) -> Post:
    entries = documents.entries[documents.offsets[row] : documents.offsets[row + 1]]
    return Post(entries, documents.brevity[row], documents.times[row], documents.vectors[row])


def strongest(terms: Terms, strength: Array, limit: int) -> tuple[Array, Array]:
    """Offsets and entry numbers of up to `limit` terms for each text. Of equals, the earlier is stronger."""
    offsets = offsets_of(np.minimum(np.diff(terms.offsets), limit))
    chosen = np.empty(offsets[-1], np.int64)
    _choose(terms.offsets, strength, offsets, chosen)
    return offsets, chosen


def weighed(terms: Terms, chosen: Array, weight: Array, query: Array) -> Array:
    entries = np.empty(len(chosen), WEIGHED)
    entries["term"], entries["word"] = terms.entries["term"][chosen], terms.entries["word"][chosen]
    entries["weight"], entries["query"] = weight, query
    return entries


def telling_words(documents: Documents, limit: int) -> tuple[Array, Array]:
    """How many of its strongest terms each post has, up to `limit`, and the words behind them."""
    sizes = np.minimum(np.diff(documents.offsets), limit)
    return sizes, documents.entries["word"][spans(documents.offsets[:-1], sizes)]


@compiled
def _choose(text_offsets: Array, strength: Array, offsets: Array, chosen: Array) -> None:
    for row in range(len(offsets) - 1):
        start, end, first = offsets[row], offsets[row + 1], text_offsets[row]
        for entry in range(first, text_offsets[row + 1]):
            place = min(start + entry - first, end)
            while place > start and strength[chosen[place - 1]] < strength[entry]:
                if place < end:
                    chosen[place] = chosen[place - 1]
                place -= 1
            if place < end:
                chosen[place] = entry

"""Posts as the detector sees them: in order, each with its strongest terms first."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.stages.stories.method.compiled import compiled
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


def strongest(terms: Terms, order: Array, strength: Array, limit: int) -> tuple[Array, Array]:
    """Offsets and entry numbers of up to `limit` terms for each text in `order`. Of equals, the earlier is stronger."""
    offsets = offsets_of(np.minimum(np.diff(terms.offsets)[order], limit))
    chosen = np.empty(offsets[-1], np.int64)
    _choose(terms.offsets, order, strength, offsets, chosen)
    return offsets, chosen


def weighed(terms: Terms, chosen: Array, weight: Array, query: Array) -> Array:
    entries = np.empty(len(chosen), WEIGHED)
    entries["term"], entries["word"] = terms.entries["term"][chosen], terms.entries["word"][chosen]
    entries["weight"], entries["query"] = weight, query
    return entries


def telling_words(documents: Documents, words: pl.Series, limit: int) -> pl.Series:
    """For each post, a list of the words behind its strongest terms."""
    sizes = np.minimum(np.diff(documents.offsets), limit)
    taken = words.to_arrow().take(documents.entries["word"][spans(documents.offsets[:-1], sizes)])
    return pl.Series(pa.LargeListArray.from_arrays(offsets_of(sizes), taken))


@compiled
def _choose(text_offsets: Array, order: Array, strength: Array, offsets: Array, chosen: Array) -> None:
    for row in range(len(order)):
        start, end, first = offsets[row], offsets[row + 1], text_offsets[order[row]]
        for entry in range(first, text_offsets[order[row] + 1]):
            place = min(start + entry - first, end)
            while place > start and strength[chosen[place - 1]] < strength[entry]:
                if place < end:
                    chosen[place] = chosen[place - 1]
                place -= 1
            if place < end:
                chosen[place] = entry

"""Weighs terms by tf-idf for `centroid`. A post's idf comes from the posts up to and including itself."""

from dataclasses import dataclass, field

import numpy as np

from groundswell.compiling import compiled
from groundswell.stages.stories.method.documents import Documents, strongest, weighed
from groundswell.stages.stories.method.terms import Array, Terms

# Terms share a fixed number of counters, which are halved now and then, so neither memory nor old usage builds up.
COUNTER_BITS = 22
HALVED_AT = 1 << 20
# Keeps the first posts of a stream from making their own subject look commonplace.
PRIOR_POSTS = 100
POST_TERMS = 64
# With this many distinct terms, a text is half post and half article.
BRIEF_TERMS = 30


@dataclass(frozen=True)
class Frequencies:
    counts: Array = field(default_factory=lambda: np.zeros((1 << COUNTER_BITS) + 1, np.int32))
    """The number of posts that had each term and, last, the number of posts."""

    def weigh(self, terms: Terms, times: Array, vectors: Array) -> Documents:
        """Counts the texts as it goes."""
        strength = np.empty(len(terms.entries), np.float32)
        _weigh(terms.offsets, terms.entries, self.counts, strength)
        offsets, chosen = strongest(terms, strength, POST_TERMS)
        weights = strength[chosen]
        _to_unit_length(offsets, weights)
        brevity = 1 / (1 + (np.diff(terms.offsets) / BRIEF_TERMS) ** 2)
        return Documents(offsets, weighed(terms, chosen, weights, weights), brevity, times, vectors)


@compiled
def _weigh(offsets: Array, entries: Array, counts: Array, strength: Array) -> None:
    for text in range(len(offsets) - 1):
        if counts[-1] == HALVED_AT:
            for counter in range(len(counts)):
                counts[counter] >>= 1
        counts[-1] += 1
        for at in range(offsets[text], offsets[text + 1]):
            counter = entries[at]["term"] >> (32 - COUNTER_BITS)
            counts[counter] += 1
            idf = np.log((counts[-1] + PRIOR_POSTS) / (min(counts[counter], counts[-1]) + 0.5))
            strength[at] = (1 + np.log(entries[at]["count"])) * idf * entries[at]["emphasis"]


@compiled
def _to_unit_length(offsets: Array, weights: Array) -> None:
    for row in range(len(offsets) - 1):
        squares = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            squares += weights[at] ** 2
        for at in range(offsets[row], offsets[row + 1]):
            weights[at] /= np.sqrt(squares)

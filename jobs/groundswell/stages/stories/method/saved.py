"""The saved stories, each in a slot: the forward index of the paper.

Nothing may depend on which slot a story has, since that differs between a long run and one resumed from a checkpoint.
"""

from typing import NamedTuple

import numpy as np

from groundswell.compiling import inner
from groundswell.stages.stories.method.terms import Array

FREE = -1
STORY = np.dtype(
    [
        # Posts are numbered from the start of the stream. A story has the number of its first post.
        ("number", "i8"),
        # The number and time of the post that last changed its terms.
        ("stamp", "i8"),
        ("changed_at", "i8"),
        ("last_cited", "i8"),
        ("n_citations", "i8"),
        ("n_terms", "i4"),
        ("queue_part", "i4"),
        # Its posts as of `changed_at`, each counting less with age.
        ("heat", "f4"),
        # The length of its weights.
        ("norm", "f4"),
        # Scratch space for a search.
        ("overlap", "f4"),
        ("peak", "f4"),
    ]
)
TERM = np.dtype([("term", "u4"), ("weight", "f4")])
# A story that a search has found, and its score.
MATCH = np.dtype([("slot", "i8"), ("stamp", "i8"), ("score", "f8")])
LOOKUP_SIZE = 1 << 13


class Saved(NamedTuple):
    stories: Array
    terms: Array
    """A row for each story, strongest first."""
    vectors: Array

    @classmethod
    def empty(cls, n_terms: int, n_dimensions: int) -> "Saved":
        return cls(np.zeros(0, STORY), np.zeros((0, n_terms), TERM), np.zeros((0, n_dimensions), np.float32))

    def live_slots(self) -> Array:
        """In order of their stamps."""
        slots = np.flatnonzero(self.stories["stamp"] != FREE)
        return slots[np.argsort(self.stories["stamp"][slots])]

    def take(self, slots: Array) -> "Saved":
        return Saved(*(array[slots] for array in self))

    def grown(self, n_slots: int) -> "Saved":
        larger = Saved(*(np.zeros((n_slots, *array.shape[1:]), array.dtype) for array in self))
        larger.stories["stamp"] = FREE
        for new, old in zip(larger, self, strict=True):
            new[: len(old)] = old
        return larger


class Rules(NamedTuple):
    """What a comparison goes by. A time budget lowers the first three."""

    max_age: int
    threshold: float
    filter_terms: int
    is_okapi: bool


@inner
def lookup_cell(lookup: Array, entries: Array, term: int) -> int:
    """Where `lookup`, a hash table of the places in one post's `entries`, has this term, or would have it."""
    cell = term & (LOOKUP_SIZE - 1)
    while lookup[cell] != FREE and entries[lookup[cell]]["term"] != term:
        cell = (cell + 1) & (LOOKUP_SIZE - 1)
    return cell


@inner
def fill_lookup(lookup: Array, entries: Array) -> None:
    for at in range(len(entries)):
        lookup[lookup_cell(lookup, entries, entries[at]["term"])] = at


@inner
def clear_lookup(lookup: Array, entries: Array) -> None:
    # In reverse, so that no entry loses the ones it was placed behind.
    for at in range(len(entries) - 1, -1, -1):
        lookup[lookup_cell(lookup, entries, entries[at]["term"])] = FREE


@inner
def product(saved: Saved, slot: int, entries: Array, lookup: Array) -> tuple[float, float]:
    """The dot product of a story and the post in `lookup`, and the most that one term adds to it."""
    total, peak = 0.0, 0.0
    for own in saved.terms[slot, : saved.stories[slot]["n_terms"]]:
        at = lookup[lookup_cell(lookup, entries, own["term"])]
        if at != FREE:
            shared = entries[at]["query"] * own["weight"]
            total, peak = total + shared, max(peak, shared)
    return total, peak

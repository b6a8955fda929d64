"""Hashed posts as arrays: which posts have which words, and with how much of a vote."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.compiling import compiled, inner
from groundswell.stages.events.method.words import Role
from groundswell.text.tags.arrays import Flags, Ints, number, offsets_of

Floats = NDArray[np.float64]
Keys = NDArray[np.uint64]
# A stream with fewer authors is a few outlets, and each then speaks for several.
CROWD = 20
COPY_VOTE = 1 / 8


class Uses(NamedTuple):
    """A use is one word in one post. They are in order of post, and then of word."""

    keys: Keys
    offsets: Ints
    """Where the uses of each post begin."""
    rows: Ints
    words: Ints
    roles: Ints
    votes: Floats
    by_word: Ints
    """The uses in order of word, and then of post."""
    word_offsets: Ints


class WordMatrix:
    """Posts are in order of step. Nothing about a post depends on the later ones.

    Words are numbered in the order of their keys, so that no sum depends on how the steps were batched.
    """

    def __init__(self, posts: pl.DataFrame) -> None:
        self.posts = posts
        self.steps: Ints = self.column("step")
        words = posts["words"].to_arrow()
        self.offsets = offsets_of(np.diff(words.offsets.to_numpy()))
        self.keys, self.words = _ranked(words.flatten().to_numpy())

    def column(self, name: str) -> np.ndarray:
        """Always writable, because a loop would be compiled again for an array that is not."""
        return self.posts[name].to_numpy(writable=True)

    def row_at(self, step: int) -> int:
        """The first row from this step on."""
        return int(self.steps.searchsorted(step))

    def rows_with(self, key: int) -> Ints:
        uses, word = self.uses, int(self.keys.searchsorted(np.uint64(key)))
        is_used = word < len(self.keys) and self.keys[word] == key
        return uses.rows[uses.by_word[uses.word_offsets[word] : uses.word_offsets[word + is_used]]]

    @cached_property
    def links(self) -> Keys:
        return self.column("link")

    @cached_property
    def authors(self) -> Ints:
        return number(self.column("author"))[0].astype(np.int64)

    @cached_property
    def is_original(self) -> Flags:
        is_first = np.zeros(len(self.steps), np.bool_)
        is_first[number(self.column("text"))[1]] = True
        return is_first

    @cached_property
    def allowances(self) -> Floats:
        """For each post, how many times its author may use a word with a full vote."""
        return np.asarray(CROWD / (np.maximum.accumulate(self.authors) + 1)).clip(1)

    @cached_property
    def uses(self) -> Uses:
        rows = np.repeat(np.arange(len(self.steps)), np.diff(self.offsets))
        roles = self.posts["roles"].to_arrow().flatten().to_numpy()
        by_word = in_order_of(self.words, len(self.keys))
        uses = Uses(self.keys, self.offsets, rows, self.words, roles, np.zeros(len(rows)), *by_word)
        _vote(uses, self.authors, self.allowances, self.is_original, *np.full((2, len(self.steps)), -1))
        return uses


def in_order_of(numbers: Ints, highest: int) -> tuple[Ints, Ints]:
    """A stable order, and where each number begins in it."""
    order, offsets = np.empty_like(numbers), offsets_of(np.bincount(numbers, minlength=highest + 1))
    _sort_by_counting(numbers, offsets.copy(), order)
    return order, offsets


@compiled
def _sort_by_counting(numbers: Ints, free: Ints, order: Ints) -> None:
    for place in range(len(numbers)):
        order[free[numbers[place]]] = place
        free[numbers[place]] += 1


@inner
def number_of(keys: Keys, key: np.uint64) -> int:
    """A word that no post has gets the number after the last."""
    low, size = 0, len(keys)
    while size > 1:
        half = size >> 1
        low, size = low + half * int(keys[low + half] <= key), size - half
    return low if size and keys[low] == key else len(keys)


def _ranked(keys: Keys) -> tuple[Keys, Ints]:
    """The distinct keys in order, and each key's place among them. Only the distinct ones are sorted."""
    numbers, firsts = number(keys)
    order = keys[firsts].argsort()
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return keys[firsts[order]], places[numbers]


@compiled
def _vote(uses: Uses, authors: Ints, allowances: Floats, is_original: Flags, latest: Ints, counts: Ints) -> None:
    """An author's nth use of a word has 1/n of a vote, and a copy less still. It notes each one's `latest` word."""
    for use in uses.by_word:
        if uses.roles[use] != Role.PART.value:
            row, word = uses.rows[use], uses.words[use]
            author = authors[row]
            counts[author] = counts[author] + 1 if latest[author] == word else 1
            latest[author] = word
            vote = min(allowances[row] / counts[author], 1.0) * (1.0 if is_original[row] else COPY_VOTE)
            # Multiples of a power of two add up exactly, in any order.
            uses.votes[use] = np.rint(vote * 4096) / 4096

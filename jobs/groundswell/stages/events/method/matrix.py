"""Hashed posts as arrays: which posts have which words, and with how much of a vote."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.stages.events.method.words import Role
from groundswell.text.tags.arrays import Ints, offsets_of, spans

Floats = NDArray[np.float64]
Keys = NDArray[np.uint64]
# A stream with fewer authors is a few outlets, and each then speaks for several.
CROWD = 20
COPY_VOTE = 1 / 8


class WordMatrix:
    """Posts are in order of step. A use is one word in one post.

    Words are numbered in the order of their keys, so that no sum depends on how the steps were batched.
    """

    def __init__(self, posts: pl.DataFrame) -> None:
        self.posts = posts
        self.steps: Ints = posts["step"].to_numpy()
        self.authors: Keys = posts["author"].to_numpy()
        self.links: Keys = posts["link"].to_numpy()
        self.harm: NDArray[np.bool_] = posts["tells_of_harm"].to_numpy()
        self.figures: NDArray[np.bool_] = posts["is_figures"].to_numpy()
        self.tagging: NDArray[np.bool_] = posts["tags_strangers"].to_numpy()
        self.offsets = offsets_of(posts["words"].list.len().to_numpy())
        self.keys, self.words = np.unique(posts["words"].explode().drop_nulls().to_numpy(), return_inverse=True)
        self.roles: Ints = posts["roles"].explode().drop_nulls().to_numpy()
        self.rows: Ints = np.repeat(np.arange(posts.height), np.diff(self.offsets))

    def row_at(self, step: int) -> int:
        """The first row from this step on."""
        return int(self.steps.searchsorted(step))

    def uses_between(self, start: int, end: int) -> slice:
        return slice(self.offsets[start], self.offsets[end])

    def uses_in(self, rows: Ints) -> Ints:
        return spans(self.offsets[rows], self.offsets[rows + 1] - self.offsets[rows])

    def uses_of(self, word: int, start: int, end: int) -> Ints:
        """Between two rows."""
        order, offsets = self._by_word
        uses = order[offsets[word] : offsets[word + 1]]
        return uses[uses.searchsorted(self.offsets[start]) : uses.searchsorted(self.offsets[end])]

    def numbers_of(self, keys: Keys) -> Ints:
        """A word that no post has gets the number after the last."""
        places = self.keys.searchsorted(keys)
        return np.where(self._padded_keys[places] == keys, places, len(self.keys))

    @cached_property
    def is_original(self) -> NDArray[np.bool_]:
        return self.posts["text"].is_first_distinct().to_numpy()

    @cached_property
    def allowances(self) -> Floats:
        """For each post, how many times its author may use a word with a full vote."""
        return (CROWD / self.posts["author"].is_first_distinct().cum_sum()).clip(1).to_numpy()

    @cached_property
    def votes(self) -> Floats:
        """For each use. An author's nth use of a word has 1/n of a vote, and a copied text less still."""
        spoken = np.flatnonzero(self.roles != Role.PART)
        authors = np.unique(self.authors, return_inverse=True)[1]
        pairs = self.words[spoken] * len(authors) + authors[self.rows[spoken]]
        order = np.argsort(pairs, kind="stable")
        nth = np.full(len(self.words), np.inf)
        nth[spoken[order]] = np.arange(1, len(order) + 1) - pairs[order].searchsorted(pairs[order])
        votes = (self.allowances[self.rows] / nth).clip(max=1) * np.where(self.is_original, 1, COPY_VOTE)[self.rows]
        # Multiples of a power of two add up exactly, in any order.
        return np.asarray((votes * 4096).round() / 4096)

    @cached_property
    def _padded_keys(self) -> Keys:
        return np.append(self.keys, np.uint64(0))

    @cached_property
    def _by_word(self) -> tuple[Ints, Ints]:
        return np.argsort(self.words, kind="stable"), offsets_of(np.bincount(self.words, minlength=len(self.keys) + 1))

"""Numbers authors, and finds their numbers among tens of millions of names.

A name is known by a 64-bit hash. Among a million authors, a stranger is taken for one of them once in 10^13 names.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.compiling import compiled_allocating

Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
NOBODY = -1


def key_of(name: str | pl.Expr) -> pl.Expr:
    """Of an account or a post of the row's `source`. It holds within one process only."""
    return (pl.col(name) if isinstance(name, str) else name).hash(1) ^ pl.col("source").hash(2)


def within(column: str, key: pl.Expr) -> pl.Expr:
    """Another key for each value of the column."""
    return (key ^ pl.col(column).hash(3)).alias("key")


class Numbering:
    """A hash table, never over two thirds full. A key sits beside its number + 1, so a search costs one read."""

    def __init__(self) -> None:
        self._slots, self.size = np.zeros((1, 2), np.uint64), 0

    def add(self, keys: pl.Series) -> Numbers:
        """Numbers new keys as they appear, from 0, and gives each key's number."""
        if (needed := (self.size + len(keys)) * 3 // 2) >= len(self._slots):
            taken, known = self._slots[self._slots[:, 1] > 0], np.empty(self.size, np.uint64)
            known[taken[:, 1] - 1] = taken[:, 0]
            self._slots = np.zeros((1 << needed.bit_length(), 2), np.uint64)
            _search(self._slots, known, 0)
        numbers = _search(self._slots, keys.to_numpy(writable=True), self.size)
        self.size = max(self.size, int(numbers.max(initial=NOBODY)) + 1)
        return numbers

    def find(self, keys: pl.Series) -> Numbers:
        return _search(self._slots, keys.to_numpy(writable=True), NOBODY)


@compiled_allocating
def _search(slots: Keys, keys: Keys, next_number: int) -> Numbers:
    """Nothing is added if the next number is NOBODY."""
    numbers, mask = np.empty(len(keys), np.int32), len(slots) - 1
    for row in range(len(keys)):
        key = keys[row]
        slot = np.int64(key) & mask
        while slots[slot, 0] != key and slots[slot, 1]:
            slot = (slot + 1) & mask
        if next_number != NOBODY and not slots[slot, 1]:
            next_number += 1
            slots[slot, 0], slots[slot, 1] = key, next_number
        numbers[row] = np.int64(slots[slot, 1]) - 1
    return numbers

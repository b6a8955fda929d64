"""Numbers a collection's authors, and finds their numbers among tens of millions of names.

A name is known by a 64-bit hash. Among a million authors, a stranger is taken for one of them once in 10^13 names.
"""

from dataclasses import dataclass

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
NOBODY = -1


def key_of(name: str | pl.Expr) -> pl.Expr:
    """Of an account of the row's `source`. It holds within one process only."""
    return (pl.col(name) if isinstance(name, str) else name).hash(1) ^ pl.col("source").hash(2)


@dataclass(frozen=True)
class Numbering:
    """A hash table, at most half full. A key sits beside its number + 1, so a search costs one read from memory."""

    slots: Keys

    @classmethod
    def of(cls, keys: pl.Series) -> tuple["Numbering", Numbers]:
        """Numbers the distinct keys from 0 as they first appear, and gives each key's number."""
        slots = np.zeros((2 << len(keys).bit_length(), 2), np.uint64)
        return cls(slots), _search(slots, keys.to_numpy(), True)

    def find(self, keys: pl.Series) -> Numbers:
        return _search(self.slots, keys.to_numpy(), False)


@numba.njit(cache=True, nogil=True)
def _search(slots: Keys, keys: Keys, adds: bool) -> Numbers:
    numbers, mask, n_added = np.empty(len(keys), np.int32), len(slots) - 1, 0
    for row in range(len(keys)):
        key = keys[row]
        slot = np.int64(key) & mask
        while slots[slot, 0] != key and slots[slot, 1]:
            slot = (slot + 1) & mask
        if adds and not slots[slot, 1]:
            n_added += 1
            slots[slot, 0], slots[slot, 1] = key, n_added
        numbers[row] = np.int64(slots[slot, 1]) - 1
    return numbers

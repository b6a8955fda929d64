"""Numbers the distinct values among hashes. They are already well mixed, so their low bits are the table's slots."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def number_hashes(hashes: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each hash's number, in order of first use, and the position of each number's first use."""
    size = 2
    while size < 2 * len(hashes):
        size *= 2
    slots = np.full(size, -1, np.int32)
    numbers, firsts, n_distinct = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32), 0
    for position in range(len(hashes)):
        slot = hashes[position] & (size - 1)
        while slots[slot] >= 0 and hashes[slots[slot]] != hashes[position]:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], firsts[n_distinct], numbers[position] = position, position, n_distinct
            n_distinct += 1
        else:
            numbers[position] = numbers[slots[slot]]
    return numbers, firsts[:n_distinct]

"""NumPy and Arrow steps that the kinds of tag share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from groundswell.times import ranges

Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Found:
    """Occurrences of one kind of tag, in order of post and then of place in the post."""

    rows: Ints
    codes: Ints
    """For each occurrence, its place in `tags`."""
    tags: pl.Series
    """Folded, or as they were written."""
    places: Ints | None = None
    """Where each occurrence starts among the pieces of all the texts. A given tag has no place."""
    is_distinct: bool = False
    """Whether `tags` is known to hold each tag once."""


def encode(strings: pl.Series | pa.Array) -> tuple[Ints, pl.Series]:
    """Each string's place among the distinct strings, and those. Comparing hashes takes half the time."""
    strings = pl.Series(strings)
    places, firsts = number(strings.hash().to_numpy())
    return places, strings.gather(firsts).rename("")


def number(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, in order of first use, and the position of each number's first use."""
    numbers = pa.array(keys).dictionary_encode().indices.to_numpy()
    highest, is_first = np.maximum.accumulate(numbers), np.ones(len(numbers), np.bool_)
    np.not_equal(highest[1:], highest[:-1], out=is_first[1:])
    return numbers, np.flatnonzero(is_first)


def renumber(codes: Ints, ends: Iterable[int], n_codes: int, *, is_continued: bool = False) -> Iterator[Ints]:
    """Between each two `ends`: yields the codes in use, in order, and replaces each code by its place among them.

    If the numbering is continued, the places of a run start where those of the run before end.
    """
    numbers, first = np.empty(n_codes, codes.dtype), 0
    for start, end in pairwise(ends):
        own, is_used = codes[start:end], np.zeros(n_codes, np.bool_)
        is_used[own] = True
        used = np.flatnonzero(is_used)
        numbers[used] = np.arange(first, first + len(used))
        own[:] = numbers[own]
        first += len(used) * is_continued
        yield used


def offsets_of(lengths: Ints) -> Ints:
    return np.cumulative_sum(lengths, dtype=np.int64, include_initial=True)


def place_in_run(sorted_groups: Ints) -> Ints:
    """For each item, how many of its group come before it."""
    return np.arange(len(sorted_groups)) - np.searchsorted(sorted_groups, sorted_groups)


def gathered(offsets: Ints, items: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The offsets and items of the chosen runs, where run i has `items[offsets[i]:offsets[i + 1]]`."""
    runs = pa.LargeListArray.from_arrays(offsets.astype(np.int64, copy=False), items).take(chosen)
    return runs.offsets.to_numpy(), runs.values.to_numpy()


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that have these starts and lengths, end to end."""
    wide = starts.astype(np.int64, copy=False)
    return ranges(wide, wide + lengths)

"""NumPy and Arrow steps that the kinds of tag share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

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
    """Each string's place among the distinct strings, and those."""
    array = strings.to_arrow() if isinstance(strings, pl.Series) else strings
    encoded = array.dictionary_encode()
    return encoded.indices.to_numpy(), pl.Series(encoded.dictionary)


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that have these starts and lengths, end to end."""
    offsets = offsets_of(lengths)
    places: Ints = np.repeat(starts - offsets[:-1], lengths)
    places += np.arange(offsets[-1])
    return places

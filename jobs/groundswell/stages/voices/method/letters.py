"""Sums up a text's letters and digits in one pass. Removing all else with a pattern takes ten times as long."""

from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.compiling import compiled_allocating
from groundswell.user_cache import built_once

LETTER, DIGIT = 1, 2
N_CODE_POINTS = 0x110000
ODD, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def letters_of(texts: pl.Series) -> pl.DataFrame:
    """Of the letters and digits, in lower case: `n_bytes`, and a hash as `wording`. `template` leaves out digits."""
    _, offsets, content = texts.str.to_lowercase().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    sums = _sums(np.frombuffer(offsets, np.int64, len(texts) + 1), np.frombuffer(content, np.uint8), _kinds())
    return pl.DataFrame(dict(zip(("n_bytes", "wording", "template"), sums, strict=True)))


@cache
def _kinds() -> NDArray[np.uint8]:
    """For each code point, as Polars' patterns see it."""
    return np.frombuffer(built_once(f"letters-{pl.__version__}", _all_kinds, __name__), np.uint8)


def _all_kinds() -> bytes:
    points = np.r_[:0xD800, 0xE000:N_CODE_POINTS].astype(np.uint32)
    every, kinds = pl.Series([points.tobytes().decode("utf-32-le")]), np.zeros(N_CODE_POINTS, np.uint8)
    for kind, others in ((LETTER, r"[\W_]+"), (DIGIT, r"\D+")):
        kinds[np.frombuffer(every.str.replace_all(others, "").item().encode("utf-32-le"), np.uint32)] = kind
    return kinds.tobytes()


@compiled_allocating
def _sums(offsets: NDArray[np.int64], utf8: NDArray[np.uint8], kinds: NDArray[np.uint8]) -> NDArray[np.uint64]:
    sums = np.empty((3, len(offsets) - 1), np.uint64)
    for text in range(len(offsets) - 1):
        place, n_bytes, wording, template = offsets[text], 0, ODD, ODD
        while place < offsets[text + 1]:
            point, size = np.int64(utf8[place]), 1
            if point >= 0x80:
                size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
                point &= 0x7F >> size
                for later in range(place + 1, place + size):
                    point = point << 6 | utf8[later] & 0x3F
            place, kind = place + size, kinds[point]
            n_bytes += size if kind else 0
            wording = (wording ^ wording >> HALF ^ np.uint64(point)) * ODD if kind else wording
            template = (template ^ template >> HALF ^ np.uint64(point)) * ODD if kind == LETTER else template
        sums[0, text], sums[1, text], sums[2, text] = n_bytes, wording, template
    return sums

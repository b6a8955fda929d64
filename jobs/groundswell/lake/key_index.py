"""Tells on which days a post's key may be stored, so that an upsert need not read the whole store.

An entry is 48 bits of the key's hash and 16 bits of its day. Entries are added before the posts are and never removed,
so the index may name a day too many but never misses one.
"""

from collections.abc import Callable
from datetime import date
from uuid import uuid4

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.hashing import stable_hash
from groundswell.lake.files import replacing
from groundswell.lake.store import store_of
from groundswell.paths import LakePath

DAY_MASK = np.uint64(0xFFFF)
EPOCH = date(1970, 1, 1)
LARGEST_RUN_BYTES = 256 << 20


class KeyIndex:
    """Sorted runs of entries. Small runs are merged as they arrive, so there are only ever a few to search."""

    def __init__(self, folder: LakePath) -> None:
        self._folder, self._store = folder, store_of(folder)

    def days_holding(self, keys: pl.DataFrame) -> Callable[[date], bool]:
        lowest = np.sort(_key_bits(keys))
        days: set[int] = set()
        files = self._files()
        for run in map(self._store.arrays(files), files):
            first, last = np.searchsorted(run, lowest), np.searchsorted(run, lowest | DAY_MASK, side="right")
            for offset in range((last - first).max(initial=0)):
                days.update(np.unique(run[first[first + offset < last] + offset] & DAY_MASK).tolist())
        return lambda day: (day - EPOCH).days & int(DAY_MASK) in days

    def add(self, posts: pl.DataFrame) -> None:
        days = posts["created_at"].dt.epoch("d").to_numpy().astype(np.uint64)
        entries = _key_bits(posts) | (days & DAY_MASK)
        absorbed, read = [], self._store.arrays(files := self._files())
        for size, path in sorted((path.stat().st_size, path) for path in files):
            if size > 2 * entries.nbytes + 4096 or size + entries.nbytes > LARGEST_RUN_BYTES:
                break
            entries = np.concatenate([entries, read(path)])
            absorbed.append(path)
        entries.sort()
        with replacing(self._folder / f"{uuid4().hex}.npy") as draft, draft.open("wb") as file:
            np.save(file, entries)
        for path in absorbed:
            path.unlink()

    def _files(self) -> list[LakePath]:
        return list(self._folder.glob("*.npy"))


def _key_bits(keys: pl.DataFrame) -> NDArray[np.uint64]:
    hashes = keys.select(stable_hash(pl.concat_str("source", "id", separator="\n"))).to_series()
    return np.asarray(hashes.to_numpy() & ~DAY_MASK, dtype=np.uint64)

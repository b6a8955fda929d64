"""An index of Wikipedia titles by the hash of their words. It is memory-mapped, so threads and processes share it."""

import hashlib
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from groundswell.config.index_address import ADDRESS, HEADER_SIZE, digest_in, header_for
from groundswell.errors import SettingsError
from groundswell.hashing import stable_hash
from groundswell.text.tags.arrays import Flags, Ints
from groundswell.text.tags.words import Words

Hashes = NDArray[np.uint64]
LONGEST_TITLE = 8
SIEVE_BITS_PER_PHRASE = 12
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Needs(IntEnum):
    """How a phrase must be written to count as its title."""

    ANY_CASE = 0
    CAPITALS = 1
    """Its first and last words start with capitals."""
    CAPITAL_MID_SENTENCE = 2
    ALL_CAPITALS = 3


@dataclass(frozen=True)
class EntityIndex:
    keys: Hashes
    """Sorted."""
    entities: NDArray[np.uint32]
    """For each key, its row in `names`."""
    needs: NDArray[np.uint8]
    sieve: NDArray[np.uint8]
    """A bit for each key and each of its beginnings. Most phrases stop here, at the cost of one memory access."""
    names: pa.Array

    def may_begin(self, phrases: Hashes) -> Flags:
        bits = _bits(phrases, len(self.sieve))
        return np.asarray(self.sieve[bits >> 3] >> (bits & 7).astype(np.uint8) & 1, np.bool_)

    def find(self, phrases: Hashes) -> tuple[Ints, Ints]:
        """The positions of the phrases that are titles, and their rows among the keys."""
        # In order, the searches touch neighbouring memory.
        order = np.argsort(phrases)
        rows = np.searchsorted(self.keys, phrases[order]).clip(max=len(self.keys) - 1)
        is_title = self.keys[rows] == phrases[order]
        return order[is_title], rows[is_title]

    def write(self, file: IO[bytes]) -> None:
        arrays = {field.name: pa.array(getattr(self, field.name)) for field in fields(self)}
        digest = hashlib.sha256()
        for buffer in (buffer for array in arrays.values() for buffer in array.buffers()[1:]):
            digest.update(buffer)
        file.write(header_for(digest.hexdigest()[:16]))
        batch = pa.record_batch({name: pa.LargeListArray.from_arrays([0, len(a)], a) for name, a in arrays.items()})
        with pa.ipc.new_stream(file, batch.schema) as writer:
            writer.write_batch(batch)


def word_hashes(words: Words) -> Hashes:
    """One for each of the forms."""
    return words.forms.select(stable_hash(pl.col("tag"))).to_series().to_numpy()


def extended(phrases: Hashes, next_words: Hashes) -> Hashes:
    return phrases * MULTIPLIER + next_words


def sieve_of(phrases: Hashes) -> NDArray[np.uint8]:
    sieve = np.zeros(1 << (len(phrases) * SIEVE_BITS_PER_PHRASE // 8 + 1).bit_length(), np.uint8)
    for part in np.array_split(phrases, 16):
        bits = _bits(part, len(sieve))
        np.bitwise_or.at(sieve, bits >> 3, (1 << (bits & 7)).astype(np.uint8))
    return sieve


@lru_cache(maxsize=4)
def open_index(address: str) -> EntityIndex:
    """`address` is the value of `tags.entity_index`."""
    match = ADDRESS.fullmatch(address)
    path = Path(match["path"] if match else address)
    if not path.is_file():
        raise SettingsError(f"There is no entity index at {path}. Build it with `groundswell entities`.")
    file = pa.memory_map(str(path))
    digest = digest_in(file.read(HEADER_SIZE))
    if not digest:
        raise SettingsError(f"{path} is not an entity index of this release. Build it with `groundswell entities`.")
    if not match or digest != match["digest"]:
        raise SettingsError(
            f"The entity index {path} has changed since this stream's settings were fixed. Put the old one back, "
            "or set tags.entity_index and recompute the stream with --replace."
        )
    try:
        *numbers, names = (column.values for column in pa.ipc.open_stream(file).read_next_batch().columns)
    except (OSError, pa.ArrowInvalid, StopIteration):
        raise SettingsError(f"The entity index {path} is incomplete. Copy or build it again.") from None
    keys, entities, needs, sieve = (array.to_numpy() for array in numbers)
    return EntityIndex(keys, entities, needs, sieve, names)


def _bits(phrases: Hashes, sieve_bytes: int) -> NDArray[np.int64]:
    return (phrases >> np.uint64(62 - sieve_bytes.bit_length())).view(np.int64)

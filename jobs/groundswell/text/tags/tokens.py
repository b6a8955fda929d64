"""Cuts texts at white space and numbers the distinct tokens, in one pass over their bytes.

Two rules leave the slow patterns of `words` far fewer tokens. A plain link or mention is a full stop. Marks before and
after a bare word are tokens of their own, since no pattern joins them to it.
"""

from string import ascii_letters, digits, whitespace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.compiling import compiled_if_long
from groundswell.text.tags.arrays import Ints

_BARE = ascii_letters + digits
_BYTES = (whitespace, _BARE, "\"'([.*", ".,;:!?'\")]*", _BARE + "./", _BARE + "_")
SPACE, BARE, OPENING, CLOSING, IN_LINK, IN_HANDLE = 1, 2, 4, 8, 16, 32
KINDS = np.array([sum((chr(byte) in own) << nth for nth, own in enumerate(_BYTES)) for byte in range(256)], np.uint8)
HASH_SIGN, AT_SIGN, COLON, FULL_STOP, SECURE = b"#@:.s"
SCHEME, SLASHES = tuple(b"http"), tuple(b"://")
MIXER, ONE = np.uint64(0x9E3779B97F4A7C15), np.uint64(1)
BYTES_A_SLOT = 32
# Tokens are looked up in a loop of their own, where the waits for memory overlap.
HELD = 256


def numbered_tokens(texts: pl.Series) -> tuple[Ints, Ints, pl.Series]:
    """Where each text's tokens start, the number of each token, and the distinct ones in order of first use."""
    strings = texts.cast(pl.String).fill_null("").to_arrow()
    bounds = np.frombuffer(strings.buffers()[1], np.int64)[strings.offset :][: len(strings) + 1]
    octets, n_bytes = np.frombuffer(strings.buffers()[2], np.uint8), int(bounds[-1] - bounds[0])
    # Only the part of these that is written takes memory.
    codes, spelt, ends = np.empty(n_bytes, np.int32), np.empty(n_bytes, np.uint8), np.zeros(n_bytes + 1, np.int64)
    offsets, held = np.zeros(len(bounds), np.int64), (np.empty(HELD, np.uint64), np.empty((HELD, 2), np.int64))
    number = compiled_if_long(n_bytes, _number, _look_up, _end_of_token, _is_address, _after, _has)
    n_bits, n_distinct = max(n_bytes // BYTES_A_SLOT, HELD).bit_length(), -1
    while n_distinct < 0:
        slots = np.zeros((2**n_bits, 2), np.uint64)
        with np.errstate(over="ignore"):
            n_distinct = number(octets, bounds, held, (slots, np.uint64(64 - n_bits), spelt, ends), offsets, codes)
        n_bits += 2
    distinct = pa.LargeStringArray.from_buffers(n_distinct, pa.py_buffer(ends), pa.py_buffer(spelt))
    return offsets, codes[: offsets[-1]], pl.Series(distinct)


def _number(octets: Any, bounds: Any, held: Any, table: Any, offsets: Any, codes: Any) -> int:
    """How many tokens are distinct, or -1 if the table is too small."""
    (keys, places), start = held, bounds[0]
    text = n_tokens = n_distinct = 0
    while text < len(bounds) - 1:
        n_held = 0
        while n_held < HELD and text < len(bounds) - 1:
            if start == bounds[text + 1]:
                text += 1
                offsets[text] = n_tokens + n_held
            elif KINDS[octets[start]] & SPACE:
                start += 1
            else:
                key, end = MIXER, _end_of_token(octets, start, bounds[text + 1])
                start = end if _is_address(octets, start, end) else start
                for at in range(start, end):
                    key = (key ^ np.uint64(octets[at])) * MIXER
                keys[n_held], places[n_held, 0], places[n_held, 1] = key, start, end
                n_held, start = n_held + 1, end
        if 2 * (n_distinct + n_held) > len(table[0]):
            return -1
        n_distinct = _look_up(octets, held, table, n_distinct, codes[n_tokens : n_tokens + n_held])
        n_tokens += n_held
    return n_distinct


def _look_up(octets: Any, held: Any, table: Any, n_distinct: int, codes: Any) -> int:
    """A slot has a token's hash, and its number plus 1."""
    (keys, places), (slots, shift, spelt, ends) = held, table
    for nth in range(len(codes)):
        slot = keys[nth] >> shift
        while slots[slot, 0] != keys[nth] and slots[slot, 1]:
            slot = (slot + ONE) & np.uint64(len(slots) - 1)
        if not slots[slot, 1]:
            start, size, first = places[nth, 0], places[nth, 1] - places[nth, 0], ends[n_distinct]
            spelt[first] = FULL_STOP
            for at in range(size):
                spelt[first + at] = octets[start + at]
            n_distinct += 1
            slots[slot, 0], slots[slot, 1], ends[n_distinct] = keys[nth], n_distinct, first + max(size, 1)
        codes[nth] = slots[slot, 1] - ONE
    return n_distinct


def _end_of_token(octets: Any, start: int, stop: int) -> int:
    word = _after(OPENING, octets, start, stop)
    letters = word + 1 if word < stop and octets[word] == HASH_SIGN else word
    end = _after(BARE, octets, letters, stop)
    rest = _after(CLOSING, octets, end, stop)
    if end > letters and (rest == stop or KINDS[octets[rest]] & SPACE):
        return word if word > start else end
    while rest < stop and not KINDS[octets[rest]] & SPACE:
        rest += 1
    return rest


def _is_address(octets: Any, start: int, end: int) -> bool:
    if octets[start] == AT_SIGN:
        last = end - 1 if octets[end - 1] == COLON else end
        return start + 1 < last == _after(IN_HANDLE, octets, start + 1, last)
    if end - start < len("http://x") or not _has(SCHEME, octets, start):
        return False
    slashes = start + 5 if octets[start + 4] == SECURE else start + 4
    return _has(SLASHES, octets, slashes) and slashes + 3 < end == _after(IN_LINK, octets, slashes + 3, end)


def _after(kind: int, octets: Any, at: int, stop: int) -> int:
    while at < stop and KINDS[octets[at]] & kind:
        at += 1
    return at


def _has(part: Any, octets: Any, start: int) -> bool:
    at = 0
    while at < len(part) and octets[start + at] == part[at]:
        at += 1
    return at == len(part)

"""A hash that is the same in every process and library version, so it can be stored."""

import hashlib

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace

# So many hexadecimal digits fit a signed 64-bit integer.
DIGITS = 15


def digest(*parts: object) -> str:
    """Of plain values: strings, numbers, dates, and lists, tuples or dataclasses of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:DIGITS]


def stable_hash(text: pl.Expr) -> pl.Expr:
    """XXH3 of each string, as an unsigned 64-bit integer. Null stays null."""
    hashed: pl.Expr = NonCryptographicHashingNameSpace(text).xxh3_64()
    return hashed

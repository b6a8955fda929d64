"""Finds names: runs of capitalised words."""

import numpy as np
import polars as pl

from groundswell.text.tags.arrays import Flags, Found, Ints
from groundswell.text.tags.words import Words

# A longer run is a headline in title case, or shouting.
LONGEST_NAME = 4
# Stop words that can begin a name, as in Los Angeles.
ARTICLES = ["Al", "De", "Del", "El", "La", "Las", "Le", "Les", "Los"]


def find_entities(words: Words, is_content: Flags, shortest: int, column: str) -> Found:
    """Names of at least `shortest` words, written as `column` of the forms has them.

    `is_content` marks the pieces that are words and not stop words. Any other piece ends a name.
    """
    is_capital = words.forms["spelling"].str.contains(r"^[\p{Lu}\p{Lt}]").to_numpy()
    is_part = is_capital[words.codes] & is_content
    articles = np.flatnonzero(words.forms["spelling"].is_in(ARTICLES).to_numpy()[words.codes[:-1]])
    is_part[articles] = is_part[articles + 1] & (words.rows[articles] == words.rows[articles + 1])
    places = np.flatnonzero(is_part)
    rows = words.rows[places]
    firsts = np.flatnonzero((np.diff(places, prepend=-2) > 1) | (np.diff(rows, prepend=-1) > 0))
    lengths = np.diff(firsts, append=len(places))
    is_name = (lengths >= shortest) & (lengths <= LONGEST_NAME)
    firsts, lengths = firsts[is_name], lengths[is_name]
    names = _joined(words, places[firsts], lengths, column)
    return Found(rows[firsts], np.arange(len(names)), names, places[firsts])


def _joined(words: Words, starts: Ints, lengths: Ints, column: str) -> pl.Series:
    forms = words.forms[column].extend_constant(None, 1)
    parts = [
        pl.lit(forms.gather(np.where(step < lengths, words.codes.take(starts + step, mode="clip"), len(forms) - 1)))
        for step in range(LONGEST_NAME)
    ]
    return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()

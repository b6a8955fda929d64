"""Finds entities as the longest phrases that have a Wikipedia title."""

import numpy as np
import polars as pl

from groundswell.text.tags.arrays import Flags, Found, Ints
from groundswell.text.tags.entity_index import LONGEST_TITLE, EntityIndex, Needs, extended, word_hashes
from groundswell.text.tags.folding import fold_all
from groundswell.text.tags.words import Words


def find_titles(index: EntityIndex, words: Words, is_content: Flags, shortest: int, column: str) -> Found:
    """As `find_entities`, but each is named by its article. A redirect is never too short, since it adds that name."""
    entity, length = _longest_titles(index, words, is_content)
    starts = np.flatnonzero(length)
    ends = starts + length[starts]
    starts = starts[np.diff(np.maximum.accumulate(ends), prepend=0) > 0]
    distinct, codes = np.unique(entity[starts], return_inverse=True)
    names = pl.Series(index.names.take(distinct))
    tags = fold_all(names)
    if shortest > 1:
        singles = np.flatnonzero(length[starts] == 1)
        is_word = tags.gather(codes[singles]) == words.forms["tag"].gather(words.codes[starts[singles]])
        starts, codes = (np.delete(each, singles[is_word.to_numpy()]) for each in (starts, codes))
    return Found(words.rows[starts], codes, tags if column == "tag" else names, starts)


def _longest_titles(index: EntityIndex, words: Words, is_content: Flags) -> tuple[Ints, Ints]:
    """For each piece, the entity and length of the longest title that starts there; the length is 0 if none does."""
    hashes, written = word_hashes(words), _Written(words, is_content)
    entity, longest = np.zeros(len(words.codes), np.uint32), np.zeros(len(words.codes), np.int8)
    forms, rows = index.find(hashes)
    row_of_form = np.full(len(hashes), -1)
    row_of_form[forms] = rows

    def keep(starts: Ints, rows: Ints, length: int) -> None:
        is_meant = written.meets(index.needs[rows], starts, length)
        entity[starts[is_meant]], longest[starts[is_meant]] = index.entities[rows[is_meant]], length

    singles = np.flatnonzero((row_of_form >= 0)[words.codes])
    keep(singles, row_of_form[words.codes[singles]], 1)
    is_last = np.zeros(len(words.codes) + 1, np.bool_)
    is_last[words.offsets[1:] - 1] = True
    starts = np.flatnonzero(index.may_begin(hashes)[words.codes] & ~is_last[:-1])
    phrases = hashes[words.codes[starts]]
    for length in range(2, LONGEST_TITLE + 1):
        phrases = extended(phrases, hashes[words.codes[starts + (length - 1)]])
        passed = np.flatnonzero(index.may_begin(phrases))
        starts, phrases = starts[passed], phrases[passed]
        found, rows = index.find(phrases)
        keep(starts[found], rows, length)
        goes_on = ~is_last[starts + (length - 1)]
        starts, phrases = starts[goes_on], phrases[goes_on]
    return entity, longest


class _Written:
    """How the pieces are written. A script without case counts as written in capitals."""

    def __init__(self, words: Words, is_content: Flags) -> None:
        spelling = words.forms["spelling"]
        self._words, self._is_content = words, is_content
        self._is_lower = spelling.str.contains(r"^#?\p{Ll}\P{Lu}*$").to_numpy()
        self._is_shouted = (~spelling.str.contains(r"\p{Ll}")).to_numpy()

    def meets(self, needs: Ints, starts: Ints, length: int) -> Flags:
        codes, rows = self._words.codes, self._words.rows
        has_capitals = ~self._is_lower[codes[starts]] & ~self._is_lower[codes[starts + (length - 1)]]
        if length > 1:
            return np.asarray((needs == Needs.ANY_CASE) | has_capitals)
        is_mid_sentence = (starts > 0) & (rows[starts - 1] == rows[starts]) & self._is_lower[codes[starts - 1]]
        is_marked = (needs == Needs.ANY_CASE) | (has_capitals & ((needs == Needs.CAPITALS) | is_mid_sentence))
        is_acronym = self._is_shouted[codes[starts]] & (self._is_content[starts] | is_mid_sentence)
        is_meant: Flags = np.where(needs == Needs.ALL_CAPITALS, is_acronym, is_marked & self._is_content[starts])
        return is_meant

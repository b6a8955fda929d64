"""The words and names of many pages, as numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from groundswell.text.tags.arrays import Ints, encode, offsets_of, renumber
from groundswell.text.tags.entities import find_entities
from groundswell.text.tags.stop_words import ACRONYMS, stop_words
from groundswell.text.tags.words import BREAK, IS_SAID, Words, split_words

CHARACTERS_READ = 100_000
BATCH_BYTES = 4_000_000
APART = -1
SENTENCE_END = r"[.!?。]"


@dataclass(frozen=True)
class Terms:
    """Every term of every page, in order."""

    offsets: Ints
    """Page i has the terms from offsets[i] to offsets[i + 1]."""
    codes: Ints
    """Each term's place in `vocabulary`."""
    gaps: Ints
    """What parts each term from the one before: APART, or a code for the stop words between them, perhaps none."""
    vocabulary: pl.Series

    def counts(self) -> csr_array:
        """Pages by vocabulary."""
        shape = (len(self.offsets) - 1, len(self.vocabulary))
        ones = np.ones(len(self.codes), np.float32)
        matrix = csr_array((ones, self.codes.copy(), self.offsets.astype(np.int32)), shape)
        matrix.sum_duplicates()
        return matrix


class TermStore:
    """Joins batches of pages. Its arrays grow in place, so the terms are never held twice."""

    def __init__(self) -> None:
        self._codes, self._gaps = bytearray(), bytearray()
        self._batches: list[tuple[Ints, pl.Series]] = []

    def add(self, batch: Terms) -> None:
        self._codes += batch.codes.astype(np.int32).tobytes()
        self._gaps += batch.gaps.astype(np.int32).tobytes()
        self._batches.append((np.diff(batch.offsets), batch.vocabulary))

    def take(self, firsts: Ints) -> Iterator[Terms]:
        """Empties the store, into a group of pages between each two of `firsts`.

        A group's vocabulary is its own terms, sorted, so that nothing depends on the other pages or on the batches.
        """
        codes, gaps, batches = np.frombuffer(self._codes, np.int32), np.frombuffer(self._gaps, np.int32), self._batches
        self._codes, self._gaps, self._batches = bytearray(), bytearray(), []
        found, distinct = encode(pl.concat(vocabulary for _, vocabulary in batches))
        ranks, rest = (distinct.rank("ordinal").to_numpy().astype(np.int32) - 1)[found], codes
        for sizes, vocabulary in batches:
            own, rest = np.split(rest, [sizes.sum()])
            own[:], ranks = ranks[own], ranks[len(vocabulary) :]
        offsets, distinct = offsets_of(np.concatenate([sizes for sizes, _ in batches])), distinct.sort()
        for (first, last), used in zip(pairwise(firsts), renumber(codes, offsets[firsts], len(distinct)), strict=True):
            places = slice(offsets[first], offsets[last])
            yield Terms(offsets[first : last + 1] - offsets[first], codes[places], gaps[places], distinct[used])


def in_batches(texts: pl.Series) -> Iterator[pl.Series]:
    """The start of each text, a few megabytes at a time."""
    batches = np.cumsum(texts.str.len_bytes().clip(0, CHARACTERS_READ).to_numpy(), dtype=np.int64) // BATCH_BYTES
    starts = [0, *np.flatnonzero(np.diff(batches)) + 1]
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        yield texts.slice(start, end - start).str.head(CHARACTERS_READ)


def words_of(texts: pl.Series) -> Words:
    """A line's end is a sentence's, since a heading has no full stop."""
    return split_words(texts.str.replace_all("\n", BREAK, literal=True))


def content_terms(words: Words) -> Terms:
    """Words and numbers, without stop words. Punctuation, or more than two stop words, sets two terms apart."""
    stops = _stop_codes(words.forms)
    is_term = words.forms.select(IS_SAID).to_series().to_numpy()
    places = np.flatnonzero((is_term & (stops == 0))[words.codes])
    offsets, steps = np.searchsorted(places, words.offsets), np.diff(places, prepend=-9)
    last, second_last = (stops[words.codes.take(places - back, mode="clip")] for back in (1, 2))
    gaps = np.select(
        [steps == 1, (steps == 2) & (last > 0), (steps == 3) & (last > 0) & (second_last > 0)],
        [0, last, second_last * len(_fillers()) + last],
        APART,
    ).astype(np.int32)
    gaps[offsets[offsets < len(gaps)]] = APART
    tags, vocabulary = encode(words.forms["tag"])
    return Terms(offsets, tags[words.codes[places]], gaps, vocabulary)


def names(words: Words) -> Terms:
    """Runs of capitalised words. A lone one that starts a sentence need not be a name, and is left out."""
    is_content = (words.forms["is_word"].to_numpy() & (_stop_codes(words.forms) == 0))[words.codes]
    found = find_entities(words, is_content, 1, "tag")
    starts = np.asarray(found.places)
    ends_sentence = words.forms["spelling"].str.contains(rf"^\W*{SENTENCE_END}\W*$|^\W*[\"“]$").to_numpy()
    is_first = (starts == words.offsets[found.rows]) | ends_sentence[words.codes[starts - 1]]
    is_name = ~is_first | found.tags.str.contains(" ", literal=True).to_numpy()
    codes, vocabulary = encode(found.tags.filter(is_name))
    offsets = offsets_of(np.bincount(found.rows[is_name], minlength=len(words.offsets) - 1))
    return Terms(offsets, codes, np.full(len(codes), APART, np.int32), vocabulary)


def gap_words(gap: int) -> list[str]:
    return [_fillers()[code] for code in divmod(gap, len(_fillers())) if code]


@cache
def _fillers() -> pl.Series:
    """Stop words by their code, from 1."""
    words = stop_words().filter(stop_words().str.contains(r"\p{L}"))
    return pl.Series(["", *sorted({*words, *ascii_lowercase})])


def _stop_codes(forms: pl.DataFrame) -> Ints:
    code = pl.col("tag").cast(pl.Enum(_fillers()), strict=False).to_physical().fill_null(0).cast(pl.Int32)
    return forms.select(code * ~pl.col("spelling").is_in(ACRONYMS)).to_series().to_numpy()

"""The phrases that most pages have: the commonest pairs of terms, each grown to the name that it is part of."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from groundswell.stages.profiles.method.terms import APART, Terms, gap_words
from groundswell.text.tags.arrays import Ints

# Only pairs of the commonest terms are counted, so that a pair is one 32-bit number.
MOST_TERMS = (1 << 16) - 1
PAIRS_AT_ONCE = 2_000_000
PAIRS_A_PHRASE = 30
LONGEST_PHRASE = 8


@dataclass(frozen=True)
class Phrase:
    size: int
    starts: Ints
    """Where it occurs among the terms."""

    @property
    def places(self) -> Ints:
        return np.add.outer(self.starts, np.arange(self.size))


def top_phrases(terms: Terms, n_phrases: int) -> list[tuple[str, int]]:
    """Each phrase, and the pages that have all of it. It must occur twice, and in two pages if there are two."""
    fewest_pages = min(2, len(terms.offsets) - 1)
    is_taken, rows = np.zeros(len(terms.codes), bool), list[tuple[str, int]]()
    for pair in _top_pairs(terms, PAIRS_A_PHRASE * n_phrases):
        to_match = rows[n_phrases - 1][1] if len(rows) >= n_phrases else fewest_pages
        if _n_pages(terms, pair.starts) < to_match or len(pair.starts) < 2:
            break
        # The parts of one name, or of one copied sentence, are listed once.
        if is_taken[pair.places].mean() > 0.5 or is_taken[(phrase := _grown(terms, pair)).places].mean() > 0.5:
            continue
        is_taken[phrase.places] = True
        rows.append((_spelled(terms, phrase), _n_pages(terms, phrase.starts)))
        rows.sort(key=lambda row: -row[1])
    distinct: dict[str, int] = {}
    for text, n_pages in rows[:n_phrases]:
        distinct.setdefault(text, n_pages)
    return list(distinct.items())


def _top_pairs(terms: Terms, n_pairs: int) -> Iterator[Phrase]:
    """By pages, then by occurrences, then by text."""
    pairs = _pair_numbers(terms)
    # Counting takes many times the room of the pairs, so it takes a share of their numbers at a time.
    n_parts = len(pairs) // PAIRS_AT_ONCE + 1
    parts = (np.flatnonzero((pairs > 0) & (pairs % n_parts == part)) for part in range(n_parts))
    best, n_pages, n_occurrences = np.hstack([_commonest(terms, pairs, starts, n_pairs) for starts in parts])
    for pair in best[np.lexsort((best, -n_occurrences, -n_pages))[:n_pairs]].tolist():
        yield Phrase(2, np.flatnonzero(pairs == pair))


def _pair_numbers(terms: Terms) -> Ints:
    """For each term but the last, the pair that it starts, or 0. Two numbers are no pair."""
    frequencies = np.zeros(len(terms.vocabulary), np.int64)
    np.add.at(frequencies, terms.codes, 1)
    common = np.sort(np.argsort(-frequencies, kind="stable")[:MOST_TERMS])
    number_of = np.zeros(len(frequencies), np.uint16)
    number_of[common] = np.arange(len(common)) + 1
    numbers, is_word = number_of[terms.codes], terms.vocabulary.str.contains(r"\p{L}").to_numpy()[terms.codes]
    pairs = numbers[:-1].astype(np.uint32)
    pairs <<= 16
    pairs |= numbers[1:]
    pairs *= (terms.gaps[1:] != APART) & (numbers[:-1] > 0) & (numbers[1:] > 0) & (is_word[:-1] | is_word[1:])
    return pairs


def _commonest(terms: Terms, pairs: Ints, starts: Ints, n_pairs: int) -> Ints:
    """At least the top `n_pairs` of the pairs at `starts`, as rows of pairs, their pages and their occurrences."""
    page_sizes = np.diff(np.searchsorted(starts, terms.offsets))
    pages = np.repeat(np.arange(len(page_sizes), dtype=np.uint32), page_sizes)
    keys = np.sort(pairs[starts].astype(np.uint64) << 32 | pages)
    firsts = np.flatnonzero(np.diff(keys >> 32, prepend=np.uint64(0)))
    n_pages = np.add.reduceat(np.diff(keys, prepend=np.uint64(0)) > 0, firsts, dtype=np.int32)
    is_top = n_pages >= np.sort(n_pages)[-n_pairs:].min(initial=len(page_sizes))
    columns = (keys[firsts] >> 32, n_pages, np.diff(firsts, append=len(keys)))
    return np.array([column[is_top] for column in columns], np.int64)


def _grown(terms: Terms, pair: Phrase) -> Phrase:
    """Takes in neighbouring terms for as long as most of the pair's occurrences, and most of its pages, have them."""
    phrase, n_pages = pair, _n_pages(terms, pair.starts)
    while (size := phrase.size) < LONGEST_PHRASE:
        before = phrase.starts[terms.gaps[phrase.starts] != APART] - 1
        inside = phrase.starts[phrase.starts + size < len(terms.codes)]
        after = inside[terms.gaps[inside + size] != APART]
        options = (_mostly(before, terms.codes[before]), _mostly(after, terms.codes[after + size]))
        starts = max(options, key=len)
        # A caption that a few pages repeat can make up most occurrences, so pages are counted too.
        if 2 * len(starts) <= len(pair.starts) or 2 * _n_pages(terms, starts) <= n_pages:
            break
        phrase = Phrase(size + 1, starts)
    return phrase


def _n_pages(terms: Terms, places: Ints) -> int:
    return int(np.count_nonzero(np.diff(np.searchsorted(terms.offsets, places, "right"), prepend=0)))


def _mostly(items: Ints, values: Ints) -> Ints:
    """The items that have the commonest value."""
    if not len(values):
        return items
    distinct, counts = np.unique(values, return_counts=True)
    chosen: Ints = items[values == distinct[counts.argmax()]]
    return chosen


def _spelled(terms: Terms, phrase: Phrase) -> str:
    """With the stop words that it most often has, as in "gulf of mexico"."""
    first, *others = terms.codes[phrase.places[0]].tolist()
    starts, words = phrase.starts, [terms.vocabulary[first]]
    for place, code in enumerate(others, 1):
        starts = _mostly(starts, terms.gaps[starts + place])
        words += [*gap_words(int(terms.gaps[starts[0] + place])), terms.vocabulary[code]]
    return " ".join(words)

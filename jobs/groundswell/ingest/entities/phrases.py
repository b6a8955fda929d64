"""Cuts titles into words, as posts are cut, and decides how each must be written to count as an entity."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
import stopwordsiso

from groundswell.text.tags.arrays import Flags, Ints
from groundswell.text.tags.entity_index import LONGEST_TITLE, Hashes, Needs, extended, word_hashes
from groundswell.text.tags.stop_words import stop_words
from groundswell.text.tags.words import split_words

# A word is ordinary if titles have it in lower case this often, and in this share of its uses after their first word.
# The share is low because the titles of songs and films capitalise every word.
ORDINARY_USES, ORDINARY_SHARE = 3, 0.05
NEVER = 255


@dataclass(frozen=True)
class Phrases:
    """Some titles, without the punctuation at their ends."""

    rows: Ints
    """Each one's row among all titles."""
    starts: Ints
    lengths: Ints
    codes: Ints
    forms: pl.DataFrame

    @classmethod
    def of(cls, titles: pl.DataFrame) -> "Phrases":
        """`titles` has `row` and `title`. Those with no word, or too many, are left out."""
        words = split_words(titles["title"])
        spelling, tag = pl.col("spelling"), pl.col("tag")
        is_word = pl.col("is_word") & ~pl.col("is_number")
        is_everyday = tag.is_in(_everyday_words().implode()) | tag.str.contains(r"^[^\p{Han}]$")
        forms = words.forms.select(
            hash=pl.Series(word_hashes(words)),
            is_mark=~(pl.col("is_word") | pl.col("is_number")),
            is_everyday=is_word & is_everyday,
            is_telling=is_word & ~is_everyday,
            is_lower=spelling.str.contains(r"^\p{Ll}"),
            is_acronym=spelling.str.contains(r"^\p{Lu}[\p{Lu}.]+$"),
        )
        places = np.flatnonzero(~forms["is_mark"].to_numpy()[words.codes])
        firsts, ends = np.searchsorted(places, [words.offsets[:-1], words.offsets[1:]])
        has_word = ends > firsts
        starts = places[firsts[has_word]]
        lengths = places[ends[has_word] - 1] - starts + 1
        fits = lengths <= LONGEST_TITLE
        rows = titles["row"].to_numpy()[has_word][fits]
        return cls(rows, starts[fits].astype(np.int32), lengths[fits].astype(np.int8), words.codes, forms)

    def case_counts(self) -> pl.DataFrame:
        """Each word's `hash`, with its uses after a title's first word, `n`, and those in lower case."""
        is_inner = np.ones(len(self.codes), np.bool_)
        is_inner[self.starts] = False
        n = pl.Series(np.bincount(self.codes[is_inner], minlength=self.forms.height), dtype=pl.UInt32)
        return self.forms.select("hash", n=n, n_lower=pl.lit(n) * pl.col("is_lower")).filter(pl.col("n") > 0)

    def keys(self, chosen: Flags) -> tuple[Hashes, Hashes]:
        """The chosen titles' keys, and the distinct hashes of their beginnings."""
        hashes, starts, lengths = self.forms["hash"].to_numpy(), self.starts[chosen], self.lengths[chosen]
        keys, beginnings = hashes[self.codes[starts]], []
        for done in range(1, LONGEST_TITLE):
            longer = np.flatnonzero(lengths > done)
            beginnings.append(keys[longer])
            keys[longer] = extended(keys[longer], hashes[self.codes[starts[longer] + done]])
        return keys, pl.Series(np.concatenate(beginnings)).unique().to_numpy()

    def needs(self, ordinary: pl.Series, leads_to_name: Flags) -> Ints:
        """A `Needs` for each title, or NEVER. `leads_to_name` marks redirects to a name of several words."""
        is_rare = self.forms["is_telling"] & ~self.forms["hash"].is_in(ordinary.implode())
        has_rare, has_telling = self._any(is_rare), self._any(self.forms["is_telling"])
        first, last = (self.forms[self.codes[places]] for places in (self.starts, self.starts + self.lengths - 1))
        # "Last Night" and "The Boston" are titles too. A number makes a firm end, as in "Apollo 11".
        has_firm_ends = ~(first["is_everyday"] | last["is_everyday"]).to_numpy()
        is_concept = (first["is_telling"] & last["is_telling"] & last["is_lower"]).to_numpy()
        is_single = self.lengths == 1
        rules = [
            (is_single & has_rare & leads_to_name, Needs.ANY_CASE),
            (is_single & has_rare, Needs.CAPITALS),
            (is_single & first["is_acronym"].to_numpy(), Needs.ALL_CAPITALS),
            (is_single & has_telling, Needs.CAPITAL_MID_SENTENCE),
            (~is_single & (is_concept | (has_rare & has_firm_ends)), Needs.ANY_CASE),
            (~is_single & has_telling, Needs.CAPITALS),
        ]
        return np.select([rule for rule, _ in rules], [int(needs) for _, needs in rules], NEVER).astype(np.uint8)

    def _any(self, is_form: pl.Series) -> Flags:
        before = np.cumulative_sum(is_form.to_numpy()[self.codes], include_initial=True)
        return np.asarray(before[self.starts + self.lengths] > before[self.starts])


def ordinary_words(case_counts: list[pl.DataFrame]) -> pl.Series:
    """The hashes of the words that the titles themselves show to be no names."""
    summed = pl.concat(case_counts).group_by("hash").sum()
    n_lower = pl.col("n_lower")
    return summed.filter(n_lower >= ORDINARY_USES, n_lower >= ORDINARY_SHARE * pl.col("n"))["hash"]


@cache
def _everyday_words() -> pl.Series:
    """A far longer list than the stop words: it has good, last and world."""
    return pl.concat([stop_words(), pl.Series(sorted(stopwordsiso.stopwords("en")))])

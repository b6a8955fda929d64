"""Turns texts into counted terms. A term is the hash of a stem, so saved stories hold no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.compiling import compiled
from groundswell.hashing import stable_hash
from groundswell.text.tags.arrays import encode, offsets_of
from groundswell.text.tags.languages import by_language
from groundswell.text.tags.stems import hashtag_parts, stems_of
from groundswell.text.tags.stop_words import stop_words
from groundswell.text.tags.words import IS_SAID, split_words

Array = NDArray[Any]
ENTRY = np.dtype([("term", "u4"), ("word", "i4"), ("count", "f4"), ("emphasis", "f4")])
# A news article says what happened in its headline and first sentence. Breaks between words count as pieces.
LEAD_PIECES = 60
LEAD_COUNT = 3.0
HASHTAG_EMPHASIS = 3.0
NUMBER_EMPHASIS = 0.5
# Of a word's squared weight, where it has two stems. Together they weigh as one, or names would count for less.
OWN_STEM_SHARE = 0.25


@dataclass(frozen=True)
class Terms:
    offsets: Array
    """Text i has the entries from offsets[i] to offsets[i + 1], in order of first occurrence."""
    entries: Array
    words: pl.Series
    """The folded words that the entries' `word` points at."""
    n_bytes: Array

    @classmethod
    def concat(cls, parts: Sequence["Terms"]) -> "Terms":
        entries = np.concatenate([part.entries for part in parts])
        first_words = offsets_of(np.array([len(part.words) for part in parts]))[:-1]
        entries["word"] += np.repeat(first_words.astype(np.int32), [len(part.entries) for part in parts])
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        words = pl.concat([part.words for part in parts], rechunk=True)
        return cls(offsets, entries, words, np.concatenate([part.n_bytes for part in parts]))

    def part(self, start: int, end: int) -> "Terms":
        offsets = self.offsets[start : end + 1]
        return Terms(offsets - offsets[0], self.entries[offsets[0] : offsets[-1]], self.words, self.n_bytes[start:end])


def count_terms(texts: pl.Series, method: str, declared: pl.Series | None = None) -> Terms:
    """A text's terms depend on that text and its `declared` language alone, so a replay finds the same ones."""
    pieces = by_language(split_words(texts), declared)
    forms = pieces.forms.with_row_index("form").filter(IS_SAID)
    is_okapi = method != "centroid"
    words = forms.with_columns(emphasis=1.0) if is_okapi else _centroid_words(forms)
    words = words.filter(~pl.col("tag").is_in(stop_words().implode()), pl.col("tag").str.len_bytes() > 1)
    words = _stemmed(words, "porter" if is_okapi else "en")
    word_codes, distinct = encode(words["tag"])
    stem_codes, stems = encode(words["stem"])

    meanings = np.zeros(words.height, ENTRY)
    meanings["term"] = pl.select(stable_hash(pl.lit(stems))).to_series().to_numpy()[stem_codes]
    meanings["word"], meanings["emphasis"] = word_codes, words["emphasis"].to_numpy()
    sizes = np.bincount(words["form"].to_numpy(), minlength=pieces.forms.height)
    offsets, entries = np.zeros(len(texts) + 1, np.int64), np.empty(sizes[pieces.codes].sum(), ENTRY)
    found = (pieces.offsets, pieces.codes, offsets_of(sizes), meanings, stem_codes)
    _count(*found, 1.0 if is_okapi else LEAD_COUNT, np.full(len(stems), -1), offsets, entries)
    return Terms(offsets, entries[: offsets[-1]], distinct, texts.str.len_bytes().to_numpy())


def _stemmed(words: pl.DataFrame, english: str) -> pl.DataFrame:
    """A word of another language also counts as it would in English.

    So a name is a shared term across languages, and a wrong guess at a short text's language loses nothing.
    """
    usual = words.with_columns(stem=stems_of(words["tag"], english))
    foreign = (usual["language"] != "en").arg_true()
    own = usual["stem"].clone().scatter(foreign, stems_of(usual["tag"][foreign], usual["language"][foreign]))
    differs, emphasis = own != usual["stem"], pl.col("emphasis")
    added = usual.with_columns(emphasis * OWN_STEM_SHARE**0.5, stem=own).filter(differs)
    usual = usual.with_columns(pl.when(differs).then(emphasis * (1 - OWN_STEM_SHARE) ** 0.5).otherwise(emphasis))
    return pl.concat([added, usual]).sort("form", maintain_order=True)


def _centroid_words(forms: pl.DataFrame) -> pl.DataFrame:
    """#HighParkFire stands for itself and for its three words."""
    emphasis = pl.when("is_hashtag").then(HASHTAG_EMPHASIS).when("is_number").then(NUMBER_EMPHASIS).otherwise(1.0)
    forms = forms.with_columns(emphasis=emphasis)
    # The space parts #BBCNews after BBC.
    marked = pl.col("spelling").str.replace_all(r"\p{Lu}\p{Ll}+", " $0")
    return pl.concat([forms, hashtag_parts(forms.with_columns(marked))])


@compiled
def _count(
    piece_offsets: Array,
    forms: Array,
    form_offsets: Array,
    meanings: Array,
    stems: Array,
    lead_count: float,
    latest_entry: Array,
    offsets: Array,
    entries: Array,
) -> None:
    end = 0
    for text in range(len(offsets) - 1):
        for piece in range(piece_offsets[text], piece_offsets[text + 1]):
            for at in range(form_offsets[forms[piece]], form_offsets[forms[piece] + 1]):
                if latest_entry[stems[at]] < offsets[text]:
                    latest_entry[stems[at]] = end
                    entries[end] = meanings[at]
                    end += 1
                entry = entries[latest_entry[stems[at]]]
                entry["count"] += lead_count if piece - piece_offsets[text] < LEAD_PIECES else 1.0
                entry["emphasis"] = max(entry["emphasis"], meanings[at]["emphasis"])
        offsets[text + 1] = end

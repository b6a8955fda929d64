"""Cuts the texts of many lists into words.

The days of a collection share most of their texts, and all lists most of their words. So each distinct text is cut
once, and each distinct form is looked at once. What differs between lists is done on numbers.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from groundswell.stages.seeds.method.lists import LIST
from groundswell.text.tags.arrays import Flags, Ints, encode, gathered, offsets_of, renumber
from groundswell.text.tags.languages import text_languages, uses_of, voted_languages
from groundswell.text.tags.words import Words, split_words

TEXTS_A_BATCH = 30_000


@dataclass(frozen=True)
class Tokens:
    """An entry is a form in one list. The entries are in order of list."""

    forms: pl.DataFrame
    """As `split_words` gives them."""
    entries: dict[str, Ints]
    """For each: its `list`, its `form` and its `language`."""
    languages: pl.Series
    """In order, and then null."""
    offsets: Ints
    codes: Ints
    """Text i has the entries `codes[offsets[i]:offsets[i + 1]]`."""
    fields: Mapping[str, tuple[Ints, Ints]]
    """The list and the number of each of a field's texts."""

    def pieces(self, field: str) -> Iterator[tuple[Ints, csr_array]]:
        """For some texts at a time: their lists, and a row for each that has its entries in order."""
        lists, texts = self.fields[field]
        for start in range(0, len(texts), TEXTS_A_BATCH):
            some = slice(start, start + TEXTS_A_BATCH)
            yield lists[some], uses_of(*gathered(self.offsets, self.codes, texts[some]), len(self.entries[LIST]))

    def where(self, is_chosen: Flags) -> Ints:
        """The entries of the chosen forms."""
        return np.flatnonzero(is_chosen[self.entries["form"]])

    def described(self, entries: Ints | slice) -> pl.DataFrame:
        """Their forms, with `list` and `language`."""
        lists, forms, languages = (self.entries[name][entries] for name in (LIST, "form", "language"))
        return self.forms[forms].hstack([pl.Series(LIST, lists), self.languages.gather(languages).alias("language")])


def tokenised(fields: dict[str, tuple[Ints, pl.Series]], n_lists: int) -> Tokens:
    """A field has the list of each text, and the texts. Those of the field `sample` tell the languages."""
    texts = pl.concat([own.cast(pl.String).fill_null("") for _, own in fields.values()], rechunk=True)
    (numbers, distinct), lists = encode(texts), np.concatenate([own for own, _ in fields.values()])
    words, order = split_words(distinct), np.argsort(lists, kind="stable")
    offsets, codes = gathered(words.offsets, words.codes, numbers[order])
    codes, ends = codes.copy(), offsets[np.searchsorted(lists[order], np.arange(n_lists + 1))]
    forms = list(renumber(codes, ends, words.forms.height, is_continued=True))
    owners = np.repeat(np.arange(n_lists, dtype=np.int32), list(map(len, forms)))

    places, cuts = np.argsort(order), offsets_of(np.array([len(own) for own, _ in fields.values()]))
    parts = {name: slice(*cuts[nth : nth + 2]) for nth, name in enumerate(fields)}
    uses = uses_of(*gathered(offsets, codes, places[parts["sample"]]), len(owners))
    found, languages = voted_languages(uses, _languages_of(words, numbers[parts["sample"]]))
    entries = {LIST: owners, "form": np.concatenate(forms), "language": _or_usual(found, owners, len(languages))}
    placed = {name: (lists[part], places[part]) for name, part in parts.items()}
    return Tokens(words.forms, entries, languages, offsets, codes, placed)


def _languages_of(words: Words, texts: Ints) -> pl.Series:
    distinct, repeats = np.unique(texts, return_inverse=True)
    offsets, codes = gathered(words.offsets, words.codes, distinct)
    used = next(renumber(codes := codes.copy(), [0, len(codes)], words.forms.height))
    return text_languages(uses_of(offsets, codes, len(used)), words.forms["tag"].gather(used)).gather(repeats)


def _or_usual(languages: Ints, lists: Ints, n_languages: int) -> Ints:
    """The last language stands for none. Such an entry gets the commonest of its list, if that has any."""
    size = (lists.max(initial=0) + 1) * n_languages
    counts = np.bincount(lists * n_languages + languages, minlength=size).reshape(-1, n_languages)
    counts[:, -1] = 1
    return np.where(languages < n_languages - 1, languages, counts.argmax(axis=1)[lists])

"""Which written forms say a word: its inflections, its spellings without accents, and hashtags made with it."""

from collections.abc import Sequence
from itertools import chain, product

import numpy as np
import polars as pl

from groundswell.text.tags.arrays import Flags, Ints
from groundswell.text.tags.folding import plain, plain_spellings
from groundswell.text.tags.stems import stems_of

# A shorter word turns up inside others by chance, as "rain" does in #ukraine.
ANYWHERE_FROM = 5
SHORTEST_PART = 3


def with_stems(forms: pl.DataFrame) -> pl.DataFrame:
    """Adds the `plain` spelling and the `stem` of each folded `tag`, by its `language` if there is such a column."""
    if "language" not in forms.columns:
        forms = forms.with_columns(language=pl.lit(None, pl.String))
    return forms.with_columns(plain=plain(forms["tag"]), stem=stems_of(forms["tag"], forms["language"]))


def forms_saying(forms: pl.DataFrame, word: str) -> Flags:
    is_word = np.zeros(forms.height, np.bool_)
    is_word[forms_saying_each(forms, [word])[0]] = True
    return is_word


def forms_saying_each(forms: pl.DataFrame, words: Sequence[str]) -> list[Ints]:
    """For each word, the rows of the forms that are the word, or are hashtags made with it, such as #prayforboston.

    A word needs no language: it is stemmed in that of each form that it is compared with.
    """
    spellings = plain_spellings(pl.Series(words, dtype=pl.String), forms["tag"])
    spoken = {*forms["language"].unique(), None}
    asked = list(product({*words, *chain(*spellings)}, spoken))
    written, languages = (pl.Series(own, dtype=pl.String) for own in zip(*asked, strict=True))
    stem_of = dict(zip(asked, stems_of(written, languages).to_list(), strict=True))
    parts = [
        {part for each in own for part in (each, stem_of[each, None]) if len(part) >= SHORTEST_PART}
        for own in spellings
    ]
    # One pass finds the few forms that may say any of them.
    stem, bare = pl.col("stem"), pl.col("plain")
    is_inflected = stem.is_in(stem.filter(bare.is_in(list(chain(*spellings)))).implode()) | stem.is_in(
        list(stem_of.values())
    )
    is_compound = pl.col("is_hashtag") & bare.str.contains_any(pl.lit(list(chain(*parts)), pl.List(pl.String)))
    near = forms.with_row_index().filter(is_inflected | is_compound)
    rows = near.select("index", stem, bare, "language", "is_hashtag").rows()
    found, rests = [], []
    for word, own_spellings, own_parts in zip(words, spellings, parts, strict=True):
        own_stems = {own for _, own, text, _, _ in rows if text in own_spellings}
        inflections = {(stem_of[key], key[1]) for key in product((word, *own_spellings), spoken)}
        found.append(said := list[int]())
        for form, own, text, language, is_hashtag in rows:
            if own in own_stems or (own, language) in inflections:
                said.append(form)
            elif is_hashtag:
                for part in filter(text.__contains__, own_parts):
                    rest = own.removeprefix(part) if own.startswith(part) else own.removesuffix(part)
                    if len(part) >= ANYWHERE_FROM:
                        said.append(form)
                    elif SHORTEST_PART <= len(rest) < len(own):
                        rests.append((said, form, rest))
    if rests:
        known = pl.concat([forms["stem"], forms["plain"]])
        are_words = set(known.filter(known.is_in([rest for _, _, rest in rests])).to_list())
        for said, form, rest in rests:
            said.extend([form] if rest in are_words else [])
    return [np.array(said, np.int64) for said in found]

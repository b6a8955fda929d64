"""Finds the words that are a place's name with a case ending, as in "в Орске" and "Sveriges"."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from groundswell.text.places.gazetteer import dominant, gazetteer, name_key
from groundswell.text.tags.folding import fold_all
from groundswell.text.tags.languages import languages_of
from groundswell.text.tags.stems import stems_of

# In other languages a name does not change, so a word with its stem is another word.
WITH_CASES = ["cs", "el", "et", "fi", "hr", "hu", "lt", "pl", "ru", "tr"]
ADDING_S = ["da", "de", "no", "sv"]
CAPITALISED = r"\b\p{Lu}\p{Ll}+(?:['’]\p{Ll}+)?"
# Shorter stems, and those of the many towns that are not large, are often an ordinary word's too.
SHORTEST_STEM = 4


def inflected_names(texts: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each text that has any: such words as written, and the gazetteer's name for each."""
    frame = pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)}).unique()
    frame = frame.with_columns(language=languages_of(frame["text"]))
    frame = frame.filter(pl.col("language").is_in(WITH_CASES + ADDING_S))
    uses = frame.with_columns(word=pl.col("text").str.extract_all(CAPITALISED)).explode("word").drop_nulls()
    words = uses.select("language", "word").unique()
    if words.is_empty():
        return {}
    folded = fold_all(words["word"]).str.replace("'.*", "")
    names = _names_by_stem(words.with_columns(stem=_stems(folded, words["language"])))
    found = defaultdict[str, dict[str, str]](dict)
    for text, language, word in uses.iter_rows():
        if name := names.get((language, word)):
            found[text][word] = name
    return dict(found)


def _names_by_stem(words: pl.DataFrame) -> dict[tuple[str, str], str]:
    known = gazetteer()
    tried = [
        (language, word, stem, name)
        for language, word, stem in words.iter_rows()
        if len(stem) >= SHORTEST_STEM and name_key(word) not in known.names
        for name in known.large[bisect_left(known.large, stem) : bisect_left(known.large, stem + "\U0010ffff")]
        if (name_key(word) == f"{name}s" if language in ADDING_S else len(name) <= len(word))
    ]
    pairs = pl.DataFrame(tried, dict.fromkeys([*words.columns, "name"], pl.String), orient="row")
    has_stem = _stems(pairs["name"], pairs["language"]) == pairs["stem"]
    pairs = pairs.filter(pl.col("language").is_in(ADDING_S) | has_stem)
    meant = {}
    for language, word, own in pairs.group_by("language", "word").agg("name").iter_rows():
        by_place = {place: name for name in sorted(own, key=len, reverse=True) if (place := known.meant_by(name))}
        if place := dominant(list(by_place)):
            meant[language, word] = by_place[place]
    return meant


def _stems(words: pl.Series, languages: pl.Series) -> pl.Series:
    """Spelt as the gazetteer's names are."""
    return pl.Series([name_key(stem) for stem in stems_of(words, languages)], dtype=pl.String)

"""The stems of words, in every language that Snowball has, and the words of hashtags."""

import numpy as np
import polars as pl
import Stemmer

from groundswell.text.tags.arrays import encode, number
from groundswell.text.tags.folding import fold_all, having, plain

CAMEL_PART = r"\p{Lu}?\p{Ll}+|\p{Lu}+|\p{N}+"
# The stemmers for each script. The first serves every word whose language has none.
STEMMERS = {
    "Latin": "en ca cs da de eo es et eu fi fr ga hu id it lt nl no pl porter pt ro sr st sv tr",
    "Cyrillic": "ru sr",
    "Arabic": "ar fa",
    "Devanagari": "hi ne",
    "Greek": "el",
    "Armenian": "hy",
    "Tamil": "ta",
    "Hebrew": "none yi",
}
OTHER_SCRIPT = "|".join(rf"\p{{{script}}}" for script in STEMMERS)
CLOSE_TO = {"hr": "sr", "bs": "sr", "ms": "id", "gl": "pt", "sk": "cs"}
# Folding makes the Turkish ı an i, but the stemmer needs it. It is the vowel that follows a, ı, o and u.
DOTLESS = "([aıou][^aeıioöuü]*)i"
# Snowball leaves the Arabic "and" before the article, and the consonant that flom doubles in flommen.
AND_THE, DOUBLED_M = r"^[وف](ال\w{3})", "mm$"


def stems_of(words: pl.Series, languages: pl.Series | str | None = None) -> pl.Series:
    """The stem of each folded word, without Latin accents.

    `languages` has a code for each word, or one for all. A word whose language is null, has no stemmer or is written
    in another script gets the usual stemmer of its script: English for Latin letters, Russian for Cyrillic.
    """
    words = words.cast(pl.String)
    repeats, distinct = encode(words.fill_null(""))
    if isinstance(languages, pl.Series):
        codes, spoken = encode(languages.cast(pl.String).fill_null(""))
    else:
        codes, spoken = np.zeros(len(words), np.int32), pl.Series([languages or ""])
    # A word is stemmed once for each language.
    pairs, firsts = number(codes.astype(np.int64) * len(distinct) + repeats)
    codes, places = codes[firsts], repeats[firsts]
    stems, unread = [distinct], np.arange(len(places))
    closest = [CLOSE_TO.get(language, language) for language in spoken.to_list()]
    for script, listed in STEMMERS.items():
        names, is_written = listed.split(), having(distinct.gather(places[unread]), rf"\p{{{script}}}")
        written, unread = unread[is_written], unread[~is_written]
        chosen = np.array([names.index(name) if name in names else 0 for name in closest], np.int8)[codes[written]]
        for place in np.flatnonzero(np.bincount(chosen)):
            if names[place] != "none":
                rows, first = written[chosen == place], sum(map(len, stems))
                stems.append(_stemmed(distinct.gather(places[rows]), names[place]))
                places[rows] = np.arange(first, first + len(rows))
        if not len(unread := unread[having(distinct.gather(places[unread]), OTHER_SCRIPT)]):
            break
    found = plain(pl.concat(stems, rechunk=True).gather(places)).gather(pairs).alias(words.name)
    return found.set(words.is_null(), None) if words.has_nulls() else found


def _stemmed(words: pl.Series, stemmer: str) -> pl.Series:
    if stemmer in ("en", "porter"):
        words = plain(words)
    elif stemmer == "ar":
        words = words.str.replace(AND_THE, "$1")
    elif stemmer == "tr":
        while words.str.contains(DOTLESS).any():
            words = words.str.replace_all(DOTLESS, "${1}ı")
    written = words.to_list()
    found = Stemmer.Stemmer(stemmer, maxCacheSize=0).stemWords(written)
    # Some stemmers leave nothing of a word that looks like an ending.
    if not all(found):
        found = [stem or word for stem, word in zip(found, written, strict=True)]
    stems = pl.Series(found, dtype=pl.String)
    return stems.str.replace(DOUBLED_M, "m") if stemmer in ("no", "sv") else stems


def hashtag_parts(forms: pl.DataFrame) -> pl.DataFrame:
    """A row for each word of a hashtag such as #HighParkFire, with that word as its `tag`."""
    hashtags = forms[np.flatnonzero(forms["is_hashtag"].to_numpy())]
    lists = hashtags["spelling"].str.extract_all(CAMEL_PART).to_arrow()
    owners = lists.value_parent_indices().to_numpy()
    parts = np.flatnonzero(np.bincount(owners)[owners] > 1)
    rows: pl.DataFrame = hashtags[owners[parts]]
    return rows.with_columns(tag=fold_all(pl.Series(lists.flatten().take(parts))))

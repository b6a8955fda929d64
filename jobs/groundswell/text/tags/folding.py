"""The form in which tags are compared."""

from functools import cache

import numpy as np
import polars as pl
from anyascii import anyascii

from groundswell.text.tags.arrays import Flags, Ints

# Joiners, direction marks, soft hyphens and variation selectors change how a word is drawn, not which word it is.
INVISIBLE = r"[\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
SPELT_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"}


@cache
def _beyond_lower_case() -> dict[str, str]:
    """What case folding changes in text that is already in lower case, such as ß and ς."""
    letters = (chr(point) for point in range(0x80, 0x10000))
    changes = {letter: letter.casefold() for letter in letters if letter == letter.lower() != letter.casefold()}
    # Turkish pairs I with ı and İ with i, and everyone else I with i, so only one letter for all four suits both.
    return changes | {"ı": "i", "i\u0307": "i", "’": "'"}


def fold(tag: pl.Expr) -> pl.Expr:
    """NFKC and case folding, without a leading # or surplus white space."""
    lowered = tag.str.replace_all(INVISIBLE, "").str.normalize("NFKC").str.to_lowercase()
    folded = lowered.str.replace_many(_beyond_lower_case()).str.normalize("NFKC")
    return folded.str.replace_all(r"^[#\s]+|\s+$", "").str.replace_all(r"\s+", " ")


def having(texts: pl.Series, pattern: str) -> Flags:
    """As an array, on which a step takes a hundredth of the time that a call to Polars does. Null has nothing."""
    found = texts.str.contains(pattern)
    return (found.fill_null(False) if found.has_nulls() else found).to_numpy()


def beyond_ascii(texts: pl.Series) -> Flags:
    return (texts.str.len_bytes() != texts.str.len_chars()).fill_null(False).to_numpy()


def fold_all(tags: pl.Series) -> pl.Series:
    """The same as `fold`, but quick on the many tags that are only printable ASCII."""
    lowered = tags.str.to_lowercase()
    if not len(unusual := np.flatnonzero(having(tags, "[^!-~]|^#"))):
        return lowered
    return lowered.scatter(unusual, pl.select(fold(pl.lit(tags.gather(unusual)))).to_series())


def plain(tags: pl.Series) -> pl.Series:
    """Folded tags with Latin letters in ASCII, as in addresses and hasty typing. Other scripts stay."""
    if not len(marked := np.flatnonzero(beyond_ascii(tags))):
        return tags
    bare = tags.gather(marked).str.normalize("NFD").str.replace_all(r"(\p{Latin})\p{Mn}+", "$1").str.normalize("NFC")
    letters = bare.str.extract_all(r"[\p{Latin}--\p{ASCII}]").explode().drop_nulls().unique()
    bare = bare.str.replace_many({letter: anyascii(letter).lower() for letter in letters}) if len(letters) else bare
    return tags.clone().scatter(marked, bare)


def plain_spellings(words: pl.Series, tags: pl.Series, groups: tuple[Ints, Ints] | None = None) -> list[list[str]]:
    """For each word. Köln is koln or koeln. Koeln is koln only if `tags` have köln, since a poet is no pot.

    With a group for each word and for each tag, a word goes by the tags of its own.
    """
    marked = np.flatnonzero(having(tags, f"[{''.join(SPELT_OUT)}]"))
    written = pl.concat([words, tags.gather(marked)])
    owners = np.append(groups[0], groups[1][marked]).tolist() if groups else [0] * len(written)
    keys = list(zip(owners, plain(written.str.replace_many(SPELT_OUT)).to_list(), strict=True))
    spellings = {key: {key[1]} for key in keys[: len(words)]}
    for key, spelling in zip(keys, plain(written).to_list(), strict=True):
        spellings.get(key, set()).add(spelling)
    return [sorted(spellings[key]) for key in keys[: len(words)]]

"""The form in which tags are compared."""

from functools import cache

import polars as pl
from anyascii import anyascii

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


def fold_all(tags: pl.Series) -> pl.Series:
    """The same as `fold`, but quick on the many tags that are only ASCII letters and digits."""
    if not tags.str.contains("[^a-z0-9_]").any():
        return tags
    unusual = tags.str.contains("[^A-Za-z0-9_]").arg_true()
    lowered = tags.str.to_lowercase()
    return lowered.scatter(unusual, pl.select(fold(pl.lit(tags.gather(unusual)))).to_series())


def plain(tags: pl.Series) -> pl.Series:
    """Folded tags with Latin letters in ASCII, as in addresses and hasty typing. Other scripts stay."""
    marked = (tags.str.len_bytes() != tags.str.len_chars()).arg_true()
    if marked.is_empty():
        return tags
    bare = tags.gather(marked).str.normalize("NFD").str.replace_all(r"(\p{Latin})\p{Mn}+", "$1").str.normalize("NFC")
    letters = bare.str.extract_all(r"[\p{Latin}--\p{ASCII}]").explode().drop_nulls().unique()
    bare = bare.str.replace_many({letter: anyascii(letter).lower() for letter in letters}) if len(letters) else bare
    return tags.clone().scatter(marked, bare)


def plain_spellings(word: str, tags: pl.Series) -> list[str]:
    """Köln is koln or koeln. Koeln is koln only if `tags` have köln, since a poet is no pot."""
    others = tags.filter(tags.str.contains(f"[{''.join(SPELT_OUT)}]"))
    if word.isascii() and others.is_empty():
        return [word]
    marked = pl.concat([pl.Series([word]), others])
    spelt_out = plain(marked.str.replace_many(SPELT_OUT))
    return sorted({spelt_out[0], *plain(marked.filter(spelt_out == spelt_out[0]))})

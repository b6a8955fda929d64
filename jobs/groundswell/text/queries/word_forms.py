"""Which written forms say a word: its inflections, its spellings without accents, and hashtags made with it."""

import polars as pl

from groundswell.text.tags.arrays import Flags
from groundswell.text.tags.folding import plain, plain_spellings
from groundswell.text.tags.stems import stems_of

# A shorter word turns up inside others by chance, as "rain" does in #ukraine.
ANYWHERE_FROM = 5
SHORTEST_PART = 3


def with_stems(forms: pl.DataFrame) -> pl.DataFrame:
    """Adds the `plain` spelling and the `stem` of each folded `tag`."""
    bare = plain(forms["tag"])
    return forms.with_columns(plain=bare, stem=stems_of(bare))


def forms_saying(forms: pl.DataFrame, word: str) -> Flags:
    """The forms that are the word, or are hashtags made with it, such as #prayforboston."""
    spellings = pl.Series(plain_spellings(word, forms["tag"]))
    stems = stems_of(spellings)
    is_word = forms["stem"].is_in(stems.implode()).to_numpy(writable=True)
    hashtags = forms.with_row_index("form").filter("is_hashtag")
    for part in {*spellings, *stems}:
        compounds = hashtags.filter(pl.col("plain").str.contains(part, literal=True))
        if len(part) < ANYWHERE_FROM:
            text = pl.col("stem")
            after = pl.when(text.str.starts_with(part)).then(text.str.strip_prefix(part))
            rest = pl.coalesce(after, pl.when(text.str.ends_with(part)).then(text.str.strip_suffix(part)))
            is_known = rest.is_in(forms["stem"].implode()) | rest.is_in(forms["plain"].implode())
            compounds = compounds.filter(is_known, rest.str.len_chars() >= SHORTEST_PART, len(part) >= SHORTEST_PART)
        is_word[compounds["form"].to_numpy()] = True
    return is_word

"""The stems of words, and the words of hashtags."""

import polars as pl
import Stemmer

from groundswell.text.tags.folding import fold_all

CAMEL_PART = r"\p{Lu}?\p{Ll}+|\p{Lu}+|\p{N}+"


def stems_of(words: pl.Series, algorithm: str = "english") -> pl.Series:
    return pl.Series(Stemmer.Stemmer(algorithm, maxCacheSize=0).stemWords(words.to_list()), dtype=pl.String)


def hashtag_parts(forms: pl.DataFrame) -> pl.DataFrame:
    """A row for each word of a hashtag such as #HighParkFire, with that word as its `tag`."""
    parts = forms.filter("is_hashtag").with_columns(tag=pl.col("spelling").str.extract_all(CAMEL_PART))
    parts = parts.filter(pl.col("tag").list.len() > 1).explode("tag")
    return parts.with_columns(tag=fold_all(parts["tag"]))

"""Finds the words that would make a name read badly, such as "including", "several" or the Swedish "efter".

Tags keep these, because general stop lists also hold fire, state and Microsoft. An event's own posts can tell which
language it is in, and which of the listed words it needs.
"""

from functools import cache

import polars as pl
import stopwordsiso

from groundswell.stages.events.method.words import tells_of_harm
from groundswell.text.tags.folding import fold_all

# Posts are in every language whose stop list fits this nearly as well as the best. Lists differ much in length.
LANGUAGE_FIT = 0.75
# A name has a capital this often. Other words have one in titles.
NAME_SHARE = 0.75
# Prepositions and quantities like those that the English list does have.
MISSING_IN_ENGLISH = ("including", "involving", "multiple", "dozens", "hundreds", "thousands", "millions")
# Any word has a capital at the start of a sentence.
OPENING = r"""(?:^|[.:!?|–—-] +|["“”‘])\p{Lu}\p{Ll}+"""


def fillers(typical: pl.DataFrame, spelt: pl.DataFrame, merits: pl.DataFrame) -> pl.DataFrame:
    """`rise` and `tag`, from each rise's posts as `written`, the `spellings` in them, and its tags' merits."""
    spelling, texts = pl.col("spelling"), typical.select("row", "written").unique("row")
    is_capital = spelling.str.contains(r"^\p{Lu}")
    openings = texts.select("row", spelling=pl.col("written").str.extract_all(OPENING)).explode("spelling")
    openings = openings.select("row", spelling.str.extract(r"\w+$", 0), is_opening=True).unique()
    habits = (
        spelt.join(openings, on=["row", "spelling"], how="left")
        .select(
            "rise",
            "tag",
            is_name=pl.when(pl.col("is_opening").is_null()).then(is_capital),
            is_hashtag=spelling.str.starts_with("#"),
        )
        .group_by("rise", "tag")
        .mean()
        .with_columns(pl.col("is_name").fill_null(0) >= NAME_SHARE, pl.col("is_hashtag") > 0.5)
    )
    listed = _languages(typical, texts).join(habits.join(_stop_lists(), on="tag"), on=["rise", "language"])
    is_listed = pl.col("is_listed").fill_null(False) & ~pl.col("is_name") & ~tells_of_harm(pl.col("word"))
    # A hashtag that the event is not known by is a habit of its posters, such as #news.
    is_habit = pl.col("is_hashtag") & ~pl.col("is_told")
    return (
        merits.join(habits, on=["rise", "tag"])
        .join(listed.select("rise", "tag", is_listed=True).unique(), on=["rise", "tag"], how="left")
        .with_columns(is_filler=is_listed | is_habit)
        .filter("is_filler", ~pl.col("is_filler").all().over("rise"))
        .select("rise", "tag")
    )


def _languages(typical: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    words = texts.select("row", tag=fold_all(texts["written"].fill_null("")).str.split(" ")).explode("tag")
    hits = words.join(_stop_lists(), on="tag").group_by("row", "language").len()
    fits = typical.select("rise", "row").join(hits, on="row").group_by("rise", "language").agg(pl.col("len").sum())
    return fits.filter(pl.col("len") >= LANGUAGE_FIT * pl.col("len").max().over("rise")).drop("len")


@cache
def _stop_lists() -> pl.DataFrame:
    pairs = [(word, language) for language in stopwordsiso.langs() for word in stopwordsiso.stopwords(language)]
    lists = pl.DataFrame([*pairs, *((word, "en") for word in MISSING_IN_ENGLISH)], ["tag", "language"], orient="row")
    return lists.with_columns(tag=fold_all(lists["tag"])).unique()

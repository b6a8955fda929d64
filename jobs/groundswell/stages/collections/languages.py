"""Tells each candidate's language, from the best evidence that there is for it."""

from collections.abc import Iterable

import polars as pl

from groundswell.spooling import compacted
from groundswell.text.tags.languages import language_codes, sure_languages

# More than a headline, so the page's own words outweigh what anybody declared.
SAMPLE_CHARACTERS = 200
CLEAR_MAJORITY = 0.8


def declared_languages(sightings: pl.DataFrame) -> pl.DataFrame:
    """For each `collection` and `key`, as the article itself declares, or else as most of its posts do."""
    page, declared = ["collection", "key"], sightings.drop_nulls("language")
    declared = declared.with_columns(declared=language_codes(declared["language"])).drop_nulls("declared")
    votes = declared.group_by(*page, "declared").agg(pl.len(), is_own=pl.col("page_text").is_not_null().any())
    return votes.sort("is_own", "len", "declared").unique(page, keep="last").select(*page, "declared")


def with_own_languages(rows: pl.DataFrame) -> pl.DataFrame:
    """By the page's text; else as `declared`; else by the words of its title and posts."""
    page = pl.when(pl.col("page_text").str.len_chars() >= SAMPLE_CHARACTERS).then("page_text")
    rows = rows.with_columns(language=_guessed(rows, page).fill_null(rows["declared"]))
    words = pl.concat_str("title", "page_text", "text", separator=" ", ignore_nulls=True)
    guessed = _guessed(rows, pl.when(pl.col("language").is_null()).then(words))
    return rows.with_columns(pl.col("language").fill_null(guessed)).drop("declared")


def usual_languages(pieces: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """For each `list` and `domain` with a page of unknown language, the `usual` one of the site, else of its ending."""
    site = ["list", "domain"]
    counts = pl.concat(compacted(piece.group_by(*site, "language").len()) for piece in pieces)
    counts = counts.with_columns(ending=pl.col("domain").str.extract(r"[^.]+$", 0))
    unknown = counts.filter(pl.col("language").is_null()).select(*site, "ending").unique()
    for group in ("domain", "ending"):
        own = counts.drop_nulls().group_by("list", group, "language").agg(pl.sum("len"))
        usual = own.filter(pl.col("len") >= CLEAR_MAJORITY * pl.sum("len").over("list", group))
        unknown = unknown.join(
            usual.select("list", group, **{f"by_{group}": "language"}), on=["list", group], how="left"
        )
    return unknown.select(*site, usual=pl.coalesce("by_domain", "by_ending"))


def _guessed(rows: pl.DataFrame, text: pl.Expr) -> pl.Series:
    texts = rows.select(text.str.head(2 * SAMPLE_CHARACTERS)).to_series()
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return texts
    return texts.replace_strict(distinct, sure_languages(distinct), default=None, return_dtype=pl.String)

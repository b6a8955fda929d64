"""Re-ranks each window's topics by the tf-idf cosine between their posts and a stated interest."""

import math

import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.errors import InputError
from groundswell.lake.contracts import contract
from groundswell.text.tags import spellings
from groundswell.text.tags.stems import stems_of

WORDS = TagSettings(kinds=("hashtag", "word"))


def personalise(topics: pl.DataFrame, texts: pl.Series, interest: str) -> pl.DataFrame:
    """Adds `interest`, from 0 to 1, and ranks by it. Topics that match equally keep their order."""
    wanted = _term_counts(pl.Series([interest])).select("term", wanted="tf")
    if wanted.is_empty():
        raise InputError(f"The interest '{interest}' has no words but common ones.")
    documents = topics.select(pl.concat_str(pl.col("tags").list.join(" "), pl.lit(texts).list.join(" "), separator=" "))
    terms = _term_counts(documents.to_series()).with_columns(window=pl.lit(topics["window_start"]).gather("row"))
    # Each window's topics are a collection of their own, so a ranking does not depend on the range shown.
    idf = (1 + pl.col("row").n_unique().over("window") / pl.len().over("window", "term")).log()
    weighted = terms.with_columns(idf=idf).join(wanted, on="term", how="left").sort("row", "term")
    weight, query = (1 + pl.col("tf").log()) * pl.col("idf"), pl.col("wanted").fill_null(0)
    cosines = weighted.group_by("row").agg(
        interest=(weight * query).sum() / weight.pow(2).sum().sqrt() / math.hypot(*wanted["wanted"])
    )
    return (
        topics.with_columns(row=pl.int_range(pl.len()))
        .join(cosines, on="row", how="left")
        .with_columns(pl.col("interest").fill_null(0).round(9))
        .sort("window_start", -pl.col("interest"), "rank")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("window_start"))
        .drop("row")
    )


def _term_counts(texts: pl.Series) -> pl.DataFrame:
    words = spellings(contract("posts").conform(texts.to_frame("text")).to_arrow(), WORDS)
    return words.group_by("row", term=stems_of(words["tag"])).agg(tf=pl.len())

"""Finds the posts that may be an event's first report."""

import polars as pl

from groundswell.stages.events.method.words import tells_of_harm, word_keys

# A first report is at least this share as typical as the middle one of the typical posts.
FIRST_LIKENESS = 0.5
# If this share of the typical posts tell of harm, a post that does not is from before it happened.
HARM_SHARE = 1 / 3
KEY = ["rise", "row"]


def early_reports(cited: pl.DataFrame, words: pl.DataFrame, merits: pl.DataFrame, asked: pl.DataFrame) -> pl.DataFrame:
    """Oldest first, the early posts that read like the typical ones and have two of the query's `terms`, or all."""
    worth = merits.group_by("rise", "word").agg(worth=(pl.col("n") * pl.col("merit")).sum())
    terms = asked.select("rise", "terms").explode("terms")
    terms = terms.select("rise", word=word_keys(terms["terms"]), is_term=True).unique()
    worth = worth.with_columns(pl.col("worth").round(4)).join(terms, on=["rise", "word"], how="left")
    stems = words.select("row", "word").join(worth, on="word", how="semi").unique()
    likeness = (
        cited.select(KEY)
        .join(stems, on="row")
        .join(worth, on=["rise", "word"])
        .group_by(KEY)
        .agg(likeness=pl.col("worth").sum(), n_shared=pl.len(), n_terms=pl.col("is_term").count())
    )
    harm = words.with_columns(has_harm=tells_of_harm(pl.col("word"))).group_by("row").agg(pl.col("has_harm").any())
    alike, has_harm, is_typical = pl.col("likeness").fill_null(0).round(4), pl.col("has_harm"), pl.col("is_typical")
    return (
        cited.join(harm, on="row")
        .join(likeness, on=KEY, how="left")
        .join(terms.group_by("rise").agg(n_asked=pl.len()), on="rise")
        .filter(
            "is_early",
            pl.col("n_shared") > 1,
            pl.col("n_terms") >= pl.col("n_asked").clip(upper_bound=2),
            alike >= FIRST_LIKENESS * alike.filter(is_typical).median().over("rise"),
            has_harm | (has_harm.filter(is_typical).mean().over("rise") < HARM_SHARE),
        )
        .sort("created_at", "id", "source")
    )

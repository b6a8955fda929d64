"""A collection's links by the class of the posts that carry them, as in chapter 5 of Nwala's thesis."""

import polars as pl
import polars.selectors as cs

from groundswell.stages.profiles.method.measures import AGE, DIGITS, HOST_OF_URL, diversity


def by_post_class(links: pl.DataFrame, relevant_above: float) -> pl.DataFrame:
    """`links` have url, post_classes, is_micro_collection, is_search_result, relevance and the two times of AGE."""
    n_results, is_relevant = links["is_search_result"].sum(), pl.col("relevance") > relevant_above
    wider = {"all": pl.lit(True), "micro": pl.col("is_micro_collection"), "search": pl.col("is_search_result")}
    classes = pl.concat_list(
        pl.col("post_classes").fill_null([]), *(pl.when(holds).then(pl.lit(name)) for name, holds in wider.items())
    )
    overlap = pl.col("is_search_result").sum() / pl.min_horizontal(pl.len(), n_results)
    return (
        links.select("relevance", "is_search_result", post_class=classes, age=AGE, host=HOST_OF_URL)
        .explode("post_class")
        .drop_nulls("post_class")
        .group_by("post_class")
        .agg(
            n_links=pl.len(),
            n_judged=pl.col("relevance").count(),
            precision=is_relevant.mean(),
            median_age_days=pl.col("age").filter(is_relevant).median(),
            host_diversity=diversity(pl.col("host")),
            search_overlap=overlap if n_results else pl.lit(None, pl.Float64),
        )
        .with_columns(cs.float().round(DIGITS))
        .sort("post_class")
    )

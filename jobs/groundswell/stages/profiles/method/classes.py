"""A collection's links by the class of the posts that carry them, as in chapter 5 of Nwala's thesis."""

import polars as pl
import polars.selectors as cs

from groundswell.stages.profiles.method.measures import AGE, DIGITS, diversity

# In the table's order. Each is read from a candidate.
CLASSES = {name: pl.col("post_classes").list.contains(name) for name in ("P1A1", "P1An", "PnA1", "PnAn")} | {
    "all": pl.lit(True),
    "micro": pl.col("is_micro_collection"),
    "search": pl.col("search_rank").is_not_null(),
}


def by_post_class(links: pl.DataFrame) -> pl.DataFrame:
    """`links` are `Links.rows`, with `is_relevant` and a column for each of CLASSES."""
    is_relevant, n_results = pl.col("is_relevant"), pl.first("n_results")
    rows = links.select(
        "profile", "host", "is_relevant", *CLASSES, age=AGE, n_results=pl.sum("search").over("profile")
    ).lazy()
    measures = {
        "n_links": pl.len(),
        "n_judged": is_relevant.count(),
        "precision": is_relevant.mean(),
        "median_age_days": pl.col("age").filter(is_relevant).median(),
        "host_diversity": diversity(pl.col("host")),
        "search_overlap": pl.when(n_results > 0).then(pl.sum("search") / pl.min_horizontal(pl.len(), n_results)),
    }
    # One class after another, since each may copy most of the rows.
    classes = (
        rows.filter(name)
        .group_by("profile")
        .agg(**measures)
        .with_columns(post_class=pl.lit(name))
        .collect(engine="in-memory")
        for name in CLASSES
    )
    return pl.concat(classes).with_columns(cs.float().round(DIGITS)).sort("profile", "post_class")

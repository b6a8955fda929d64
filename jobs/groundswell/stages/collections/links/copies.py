"""Finds pages that repeat an earlier page's text, as syndicated and scraped articles do."""

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.stages.collections.links.texts import WORD

RUN = 4
FEWEST_RUNS = 40
COPIED_FROM = 0.6


def originals(pages: pl.DataFrame) -> pl.Series:
    """For each of `pages`, which come oldest first, the `url` of the one that it copies, or null.

    Each run of words belongs to the first page that has it, so the work grows with the text and not with the pairs.
    """
    page, word = pl.col("page"), pl.col("word")
    pages = pages.select("url", "domain", "title", "page_text").with_row_index("page")
    run = pl.sum_horizontal((word.shift(-place) // 64) * (2 * place + 1) for place in range(RUN))
    runs = (
        pages.lazy()
        .select(page, word=pl.col("page_text").str.to_lowercase().str.extract_all(WORD))
        .explode("word")
        .drop_nulls()
        .with_columns(stable_hash(word))
        .select(page, run=pl.when(page == page.shift(1 - RUN)).then(run))
        .drop_nulls()
        .unique()
        .with_columns(owner=page.min().over("run"), n_runs=pl.len().over(page))
        .filter(pl.col("owner") != page, pl.col("n_runs") >= FEWEST_RUNS)
    )
    copies = runs.group_by(page, "owner", "n_runs").len().filter(pl.col("len") >= COPIED_FROM * pl.col("n_runs"))
    pairs = copies.collect().join(pages, on="page").join(pages, left_on="owner", right_on="page", suffix="_first")
    # One site's pages with different headlines share a paywall notice or a footer, not an article.
    pairs = pairs.filter(
        (pl.col("domain") != pl.col("domain_first")) | pl.col("title").eq_missing(pl.col("title_first"))
    )
    first: dict[str, str] = {}
    for copy, original in pairs.sort(page).select("url", "url_first").iter_rows():
        first[copy] = first.get(original, original)
    return pages["url"].replace_strict(first, default=None, return_dtype=pl.String).alias("duplicate_of")

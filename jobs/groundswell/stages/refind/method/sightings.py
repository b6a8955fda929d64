"""The form in which every measure reads search results."""

import polars as pl

from groundswell.text.urls.crawl import crawl_url

SEARCH = ["query", "vertical"]
RESULTS_A_PAGE = 10


def sightings(results: pl.DataFrame) -> pl.DataFrame:
    """A row for each link on each day of each search: query, vertical, day, step, link, page.

    `step` numbers a search's observed days from 0. A link is its address without the scheme, and has its best page.
    """
    # Engines wrap or mark a link anew for each search, so it would never be found again.
    marked = results["url"].filter(results["url"].str.contains("?", literal=True)).unique()
    link = pl.col("url").replace({url: crawl_url(url) or url for url in marked}).str.replace(r"^(?i:https?)://", "")
    # A search engine ignores case.
    query = pl.col("query").min().over(pl.col("query").str.to_lowercase())
    return (
        results.with_columns(query)
        .group_by(*SEARCH, day=pl.col("date").dt.date(), link=link)
        .agg(pl.col("page").min())
        .with_columns(step=pl.col("day").rank("dense").over(SEARCH).cast(pl.Int64) - 1)
    )

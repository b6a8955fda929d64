"""Turns a list of links as people give it into candidates: one row for each page."""

import polars as pl
import polars.selectors as cs

from groundswell.lake.contracts import contract
from groundswell.stages.collections.links.copies import originals
from groundswell.stages.seeds.method.terms import CHARACTERS_READ
from groundswell.text.strays import is_usual
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import domains
from groundswell.text.urls.keys import url_key

SUMMED = ("replies", "shares", "likes", "n_posts")


def with_crawl_urls(rows: pl.DataFrame) -> pl.DataFrame:
    """`url` becomes the crawl URL, or null where the link is unusable, and `posted_url` keeps what was given."""
    urls = pl.Series([link and crawl_url(link) for link in rows["url"].to_list()], dtype=pl.String)
    return rows.with_columns(url=urls, posted_url=pl.coalesce(cs.by_name("posted_url", require_all=False), "url"))


def merged(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows for spellings of one page are posts of it, so their counts add up. A row that is repeated counts once."""
    rows = rows.with_columns(key=pl.Series(map(url_key, rows["url"].to_list()), dtype=pl.String))
    is_repeated = rows["key"].is_duplicated()
    if not is_repeated.any():
        return rows.drop("key")
    is_stray = ~is_usual(rows["created_at"]) if "created_at" in rows else pl.lit(False)
    repeated = rows.with_columns(is_stray=is_stray).filter(is_repeated).unique(maintain_order=True)
    if "n_posts" not in rows and "text" in rows:
        repeated = repeated.with_columns(n_posts=pl.lit(1, pl.Int64))
    repeated = repeated.sort(cs.by_name("is_stray", "created_at", "posted_url", require_all=False), nulls_last=True)
    repeated = repeated.drop("is_stray")
    pages = repeated.group_by("key").agg(_merging(name, kind) for name, kind in repeated.drop("key").schema.items())
    return pl.concat([rows.filter(~is_repeated), pages], how="diagonal").drop("key")


def with_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """Fills `duplicate_of` from the pages' texts, as the collections stage does, unless the list states it."""
    if "duplicate_of" in rows:
        return rows.with_columns(pl.col("duplicate_of").map_elements(crawl_url, pl.String))
    if "page_text" not in rows or not rows["page_text"].count():
        return rows
    pages = contract("candidates").conform(rows.drop_nulls("page_text"))
    pages = pages.sort(pl.coalesce("published_at", "created_at"), "url", nulls_last=True)
    pages = pages.with_columns(domains(pages["url"]), pl.col("page_text").str.head(CHARACTERS_READ))
    return rows.join(pages.select("url", originals(pages)), on="url", how="left", maintain_order="left")


def _merging(name: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if name == "url":
        return column.sort_by(column.str.starts_with("http:"), column.str.len_bytes(), column).first()
    if name == "text":
        return column.unique(maintain_order=True).str.join("\n")
    if name in SUMMED:
        return pl.when(column.count() > 0).then(column.sum())
    if name == "search_rank":
        return column.min()
    if name.endswith(("_followers", "_popularity")) or name == "retrievability" or kind == pl.Boolean:
        return column.max()
    return column.drop_nulls().first()

"""Rows of `pages`, and the posts that they stand for."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.net.secrets import redacted
from groundswell.pages.content import tidied
from groundswell.text.urls.web import web_url
from groundswell.warc.writer import Location

Row = dict[str, Any]


def located(location: Location | None) -> Row:
    return {f"warc_{name}": value for name, value in asdict(location).items()} if location else {}


def page_frame(rows: Iterable[Row]) -> pl.DataFrame:
    """Of rows with one key, the last is kept."""
    terms = contract("pages")
    return pl.DataFrame(list(rows), schema=terms.polars_schema).unique(terms.key, keep="last", maintain_order=True)


def posts_of(pages: pl.DataFrame) -> pl.DataFrame:
    """A post for the latest version of each page that answered 200 and has words. Its source is its host."""
    published, fetched = pl.col("published_at"), pl.col("fetched_at")
    return (
        pages.filter(pl.col("status") == 200, pl.col("title").is_not_null() | pl.col("text").is_not_null())
        .sort("fetched_at", maintain_order=True)
        .unique("final_url", keep="last", maintain_order=True)
        .select(
            *("title", "text", "author", "tags", "links", "language"),
            id="final_url",
            url="final_url",
            source=pl.col("final_url").str.extract(r"//(?:www\.)?(\[[^\]]+\]|[^/:]+)"),
            # No page was published after it was fetched, whatever it says.
            created_at=pl.min_horizontal(published, fetched),
            via=pl.lit("stream"),
        )
    )


def page_name(url: str) -> str:
    """The `url` that a page is stored under. It has no fragment and no token."""
    return tidied(redacted(web_url(url) or url, "page"))

"""Joins the dumps into one list of titles, each with the article that it leads to."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from groundswell.errors import InputError
from groundswell.hashing import stable_hash
from groundswell.ingest.entities.dumps import Kind, read_dump
from groundswell.progress import progress

MOST_HOPS = 3


def read_titles(paths: Sequence[Path]) -> pl.DataFrame:
    """`title`, with spaces, and `article`, the row of the title that it stands for, if it leads to one."""
    blocks: dict[Kind, list[pl.DataFrame]] = defaultdict(list)
    with progress("Reading", None, "titles") as advance:
        for path in paths:
            for kind, block in read_dump(path):
                blocks[kind].append(block.with_columns(pl.col("title").str.replace_all("_", " ", literal=True)))
                advance(block.height)
    if blocks["redirect"] and not blocks["page"]:
        raise InputError("A redirect dump gives only the ids of its pages. Add page.sql.gz of the same date.")
    nothing = pl.DataFrame(schema={"id": pl.Int64, "title": pl.String, "is_redirect": pl.Int64})
    titles = pl.concat([nothing, *blocks.pop("page", []), *blocks.pop("titles", [])], how="diagonal")
    titles = titles.with_columns(key=stable_hash(pl.col("title")), is_redirect=pl.col("is_redirect").eq_missing(1))
    # In order of their hashes, the same titles give the same index however the files are ordered.
    titles = titles.sort("key", maintain_order=True).filter(pl.col("key").ne_missing(pl.col("key").shift()))
    titles = titles.with_row_index("article")
    if blocks["redirect"]:
        titles = titles.with_columns(article=_targets(titles, pl.concat(blocks.pop("redirect"))))
    return titles.select("title", "article")


def _targets(titles: pl.DataFrame, redirects: pl.DataFrame) -> pl.Series:
    """Null for a redirect that leads to no article. One that leads to a section is about something of its own."""
    targets = (
        redirects.filter(pl.col("interwiki").fill_null("") == "")
        .select("id", key=stable_hash(pl.col("title")), is_section=pl.col("fragment").fill_null("") != "")
        .unique("id")
        .join(titles.select("key", target="article"), on="key")
        .drop("key")
    )
    own = pl.col("article")
    steps = (
        titles.drop("title")
        .join(targets, on="id", how="left", maintain_order="left")
        .select(
            step=pl.when(pl.col("is_section"))
            .then(own)
            .otherwise(pl.coalesce("target", pl.when(~pl.col("is_redirect")).then(own))),
            is_end=pl.col("is_section").fill_null(True),
        )
    )
    reached = steps["step"]
    for _ in range(MOST_HOPS - 1):
        reached = steps["step"].gather(reached)
    is_article = steps["is_end"] & steps["step"].is_not_null()
    return pl.select(pl.when(is_article.gather(reached)).then(reached)).to_series()

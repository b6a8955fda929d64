"""A collection's reference text: the pages that Wikipedia cites, once a few have been read; until then its posts."""

from collections.abc import Iterable

import polars as pl

CHARACTERS, CHARACTERS_A_TEXT, FEWEST_PAGES = 20_000, 1_000, 3
OF_POST = pl.concat_str("title", "text", separator=" ", ignore_nulls=True).str.head(CHARACTERS_A_TEXT).alias("text")
_IS_NEW = pl.col("wording").is_first_distinct() & pl.col("wording").is_not_null()
_STRIDE = (pl.col("size").filter(_IS_NEW).cast(pl.Int64).sum() // CHARACTERS + 1).alias("stride")
IS_CHOSEN = _IS_NEW & ((_IS_NEW.cum_sum() - 1) % _STRIDE == 0)
"""An even spread of the distinct texts. They are chosen by their `measures`, so that only the chosen are held."""


def measures(text: pl.Expr) -> list[pl.Expr]:
    wording = pl.when(text.is_not_null()).then(text.hash())
    return [wording.alias("wording"), text.str.len_chars().cast(pl.UInt16).alias("size")]


def joined(texts: Iterable[str]) -> str | None:
    return "\n".join(texts) or None


def cited_pages(sightings: pl.DataFrame) -> pl.DataFrame:
    cited = sightings.filter(origin="wikipedia").drop_nulls("read_text").sort("posted_url")
    return cited.select("collection", "key", text=pl.col("read_text").str.head(CHARACTERS_A_TEXT))


def of_cited_pages(cited: pl.DataFrame) -> dict[str, str | None]:
    """For the collections that have enough of them."""
    pages = cited.unique(["collection", "key"], keep="first").filter(pl.len().over("collection") >= FEWEST_PAGES)
    chosen = pages.sort("key").with_columns(measures(pl.col("text"))).filter(IS_CHOSEN.over("collection"))
    return {name: joined(texts) for name, texts in chosen.group_by("collection").agg("text").iter_rows()}

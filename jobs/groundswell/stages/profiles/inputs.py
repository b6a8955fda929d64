"""Reads what a collection's day is described from."""

from datetime import date

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.results import ResultTable, read_slice
from groundswell.lake.streams import Stream
from groundswell.stages.collections.links.candidates import PAGE_CHARACTERS
from groundswell.times import midnight

READ = [
    *("url", "page_text", "created_at", "published_at"),
    *("n_posts", "search_rank", "post_classes", "is_micro_collection"),
]


def seeds_with_pages(stream: Stream, day: date, collection: str, states: pl.DataFrame) -> pl.DataFrame:
    """`states` are the `archive_states`."""
    ranking, listed = (ResultTable(stream.lake, table).partition(day, collection) for table in ("seeds", "candidates"))
    has_words = pl.any_horizontal(pl.col("page_text", "title", "text").is_not_null())
    candidates = pl.scan_parquet(listed.read_bytes()).select(*READ, has_words=has_words)
    links = candidates.collect(engine="streaming").join(read_slice(ranking, ["url", "qp_relevance"]), on="url")
    return _with_whole_texts(links.join(states, on="url", how="left"), stream.posts_lake).with_columns(
        collected_at=pl.col("created_at").fill_null(midnight(day)),
        is_posted=pl.col("n_posts") > 0,
        is_search_result=pl.col("search_rank").is_not_null(),
        relevance=pl.when("has_words").then("qp_relevance"),
    )


def archive_states(lake: Lake) -> pl.DataFrame:
    """`url` and `is_archived`, where that is known."""
    known = StoreTable(lake, "archive_lookups").scan().filter(pl.col("state") != "unknown")
    return known.select("url", is_archived=pl.col("state") == "archived").collect()


def _with_whole_texts(links: pl.DataFrame, lake: Lake) -> pl.DataFrame:
    """A candidate keeps only the start of its page. The rest is in the first stored version that starts so."""
    cut = links.filter(pl.col("page_text").str.len_chars() >= PAGE_CHARACTERS).select("url", "page_text")
    if cut.is_empty():
        return links
    wanted = cut["url"].implode()
    pages = StoreTable(lake, "pages").scan().filter(pl.col("url").is_in(wanted) | pl.col("final_url").is_in(wanted))
    whole = (
        pages.select("fetched_at", "text", url=pl.concat_list("url", "final_url"))
        .explode("url")
        .join(cut.lazy(), on="url")
        .filter(pl.col("text").str.starts_with(pl.col("page_text")))
        .group_by("url")
        .agg(whole_text=pl.col("text").sort_by("fetched_at", "text").first())
    )
    return links.join(whole.collect(), on="url", how="left").with_columns(
        page_text=pl.coalesce("whole_text", "page_text")
    )

"""Links from tracked authors' posts that say nothing of the topic, such as "My photos". Only the page can tell."""

import polars as pl

from groundswell.stages.collections.links.sightings import NOT_TRIED, in_posts
from groundswell.stages.collections.method.classes import with_classes
from groundswell.stages.collections.method.membership import say_query
from groundswell.text.queries.query import Query
from groundswell.text.urls.social import is_social

UNPROVEN = "a tracked author posted it, and its page has yet to show that it is on the topic"


def in_leads(posts: pl.DataFrame, most_a_day: int) -> pl.DataFrame:
    """Sightings of each author's first few links of a day."""
    rows = in_posts(with_classes(posts).with_columns(matched_by=pl.lit("voice")))
    rows = rows.filter(~is_social(pl.col("posted_url"))).sort("created_at", "id", "source", "posted_url")
    return rows.filter(pl.int_range(pl.len()).over("source", "author", pl.col("created_at").dt.date()) < most_a_day)


def judged(leads: pl.DataFrame, query: str, *, may_be_fetched: bool) -> pl.DataFrame:
    """Of addressed leads, those whose page has the query, and those still to be fetched, as rejected for now."""
    read = leads.filter("is_read")
    pages = read.select(title="read_title", text="read_text")
    proven = read.filter(say_query(pages, Query.of(query))) if read.height else read
    waiting = leads.filter(pl.col("rejected").is_null(), pl.lit(may_be_fetched), unresolved=NOT_TRIED)
    return pl.concat([proven, waiting.with_columns(rejected=pl.lit(UNPROVEN))])


def without_known(sightings: pl.DataFrame) -> pl.DataFrame:
    """A lead need not wait for its page if the collection has that link anyway. An article's link does not count."""
    is_waiting = pl.col("rejected").eq_missing(UNPROVEN)
    if not sightings.select(is_waiting.any()).item():
        return sightings
    return sightings.filter(~(is_waiting & (~pl.col("is_lead")).any().over("collection", "key")))

"""Gathers the sightings of each page into one candidate, with the raw inputs of its Quality Proxies."""

import polars as pl

from groundswell.stages.collections.links.joins import with_matches
from groundswell.stages.collections.links.sightings import REPLACED
from groundswell.text.urls.personal import are_personal

PAGE_CHARACTERS, POST_CHARACTERS, SAMPLE_POSTS = 4_000, 2_000, 10
MOST_TEXTS = 30
IN_ORDER = ["created_at", "id", "source", "found_at", "origin", "posted_url"]
PAGE = ["list", "key"]


def in_lists(sightings: pl.DataFrame, lists: pl.DataFrame) -> pl.DataFrame:
    """Each sighting once for each `list` of its collection whose `end` it comes before. Their order stays."""
    times = sightings.select("collection", time=pl.coalesce("created_at", "found_at")).with_row_index("row")
    pairs = times.join(lists, on="collection", maintain_order="left")
    pairs = pairs.filter(pl.col("end").is_null() | (pl.col("time") < pl.col("end")))
    return sightings[pairs["row"]].with_columns(pairs["list"])


def gathered(sightings: pl.DataFrame) -> pl.DataFrame:
    """A row for each list and page. `sightings` are addressed, and IN_ORDER."""
    rows = with_matches(_pages(sightings), _posts(sightings), PAGE)
    return rows.with_columns(pl.col("n_posts").fill_null(0), is_personal=are_personal(rows["url"]))


def _first(name: str) -> pl.Expr:
    return pl.col(name).first(ignore_nulls=True)


def _pages(sightings: pl.DataFrame) -> pl.DataFrame:
    """The spelling that speaks for a page is one that was read, else a usable one, else the first with https."""
    standing = 4 * pl.col("is_read").cast(pl.Int8) + 2 * pl.col("rejected").is_null().cast(pl.Int8)
    best = (standing + pl.col("url").str.starts_with("https:").cast(pl.Int8)).alias("standing")
    is_replaced = pl.col("rejected").eq_missing(REPLACED).any() & (pl.col("origin") != "curator").all()
    texts = pl.col("text").drop_nulls().unique(maintain_order=True).head(MOST_TEXTS)
    rows = (
        sightings.with_columns(best, pl.col("text").str.head(POST_CHARACTERS))
        .group_by(PAGE)
        .agg(
            pl.col("url", "domain", "unresolved", "rejected").get(pl.col("standing").arg_max()),
            pl.col("collection", "posted_url").first(),
            pl.col("search_rank").min(),
            (pl.col("is_first_report") & pl.col("linked_from").is_null()).any(),
            pl.col("is_micro_collection").any(),
            is_replaced=is_replaced,
            n_linking_articles=pl.col("linked_from").drop_nulls().n_unique(),
            n_linking_sites=pl.col("linking_site").drop_nulls().n_unique(),
            text=texts,
            title=pl.coalesce(_first("read_title"), _first("title")),
            page_text=pl.coalesce(_first("read_text"), _first("page_text")),
            published_at=pl.coalesce(_first("read_date"), _first("published_at")),
            origins=pl.col("origin").unique().sort(),
            post_classes=pl.col("post_class").drop_nulls().unique().sort(),
        )
    )
    rejected = pl.when("is_replaced").then(pl.lit(REPLACED)).otherwise("rejected")
    return rows.with_columns(
        pl.col("page_text").str.head(PAGE_CHARACTERS),
        pl.col("text").list.join("\n").str.head(POST_CHARACTERS).replace("", None),
        rejected=rejected,
        unresolved=pl.when(rejected.is_null()).then("unresolved"),
    )


def _posts(sightings: pl.DataFrame) -> pl.DataFrame:
    posts = sightings.drop_nulls("id").unique([*PAGE, "source", "id"], keep="first", maintain_order=True)
    most_followed = pl.col("author_followers").fill_null(-1).arg_max()
    return posts.group_by(PAGE).agg(
        pl.col("created_at").first(),
        *(pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in ("replies", "shares", "likes")),
        pl.col("author_followers", "author_following", "author_location").get(most_followed),
        _first("distance_km"),
        n_posts=pl.len(),
        n_authors=pl.when(pl.col("author").count() > 0).then(pl.col("author").drop_nulls().n_unique()),
        post_ids=pl.col("id").head(SAMPLE_POSTS),
        post_sources=pl.col("source").head(SAMPLE_POSTS),
    )

"""Takes harvests through the gate and into the posts table. The crawl and the rebuild store in the same way."""

import logging
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import polars as pl

from groundswell.ingest.batch import Batch
from groundswell.ingest.completion import complete
from groundswell.lake import Lake
from groundswell.lake.forgotten import note_gone
from groundswell.lake.posts import AMBIENT, COUNTS, KEY, PostStore
from groundswell.sources.records.harvest import Harvest, posts_by
from groundswell.sources.sitemap.records import ID_PREFIX, headline_id
from groundswell.times import Period

POSTS_A_BATCH = 20_000
log = logging.getLogger(__name__)
# How far two sources' dates for one article may lie apart. A news sitemap lists an article for this long.
DATES_APART = timedelta(days=2)
IS_HEADLINE = pl.col("id").str.starts_with(ID_PREFIX)


def fetched_via(harvest: Harvest, via: str) -> Harvest:
    """The harvest with all the columns that storing needs."""
    posts = pl.concat([Harvest().posts, harvest.posts], how="diagonal").with_columns(via=pl.lit(via))
    return replace(harvest, posts=posts)


def deletions(lake: Lake, harvest: Harvest) -> pl.DataFrame:
    """The keys of the posts that were deleted, one by one or with their author."""
    keys = [harvest.deleted]
    if harvest.gone_authors.height:
        keys += [posts_by(harvest.gone_authors, posts) for posts in (harvest.posts.lazy(), PostStore(lake).scan())]
    return pl.concat(keys).unique(maintain_order=True)


def store(lake: Lake, harvest: Harvest, deleted: pl.DataFrame) -> Counter[str]:
    """Returns counts under the column names of `polls`."""
    table = PostStore(lake)
    posts = harvest.posts.join(deleted, on=KEY, how="anti", maintain_order="left")
    latest = _latest(_without_doubled_headlines(posts, table), table)
    batch = complete(Batch(posts=latest, rejects=harvest.rejects))
    note_gone(lake, harvest.gone_authors)
    counts = Counter(n_deleted=table.delete(deleted))
    if batch.rejects is not None and batch.rejects.height:
        counts["n_rejected"] = batch.rejects.height
        first = batch.rejects.row(0, named=True)
        log.warning("Records left out: %d. The first: %s, %r.", batch.rejects.height, first["reason"], first["detail"])
    if batch.posts is None or batch.posts.is_empty():
        return counts
    changes = table.upsert(batch.posts)
    counts.update(n_added=changes.added, n_edited=changes.edited)
    return counts


def _latest(posts: pl.DataFrame, table: PostStore) -> pl.DataFrame:
    """One row for each post, the same as if every version had been stored by itself."""
    if posts.is_empty():
        return posts
    is_undated, via = pl.col("is_undated").fill_null(False), pl.col("via")
    if posts.select(KEY).is_duplicated().any():
        first_or_dated = pl.when(~is_undated | (pl.int_range(pl.len()) == 0)).then("created_at")
        posts = posts.with_columns(
            pl.col(COUNTS).forward_fill().over(KEY),
            first_or_dated.forward_fill().over(KEY).alias("created_at"),
            via=pl.when((via == AMBIENT).any()).then(pl.lit(AMBIENT)).otherwise(via.first()).over(KEY),
        ).unique(KEY, keep="last", maintain_order=True)
    if undated := posts.filter(is_undated)["id"].to_list():
        known = table.scan().filter(pl.col("id").is_in(undated)).select(*KEY, first_seen="created_at").collect()
        first_seen = pl.coalesce(pl.when(is_undated).then("first_seen"), "created_at")
        posts = posts.join(known, on=KEY, how="left", maintain_order="left").with_columns(created_at=first_seen)
    return posts


def _without_doubled_headlines(posts: pl.DataFrame, table: PostStore) -> pl.DataFrame:
    """An article stays one post when both a news sitemap and another source deliver it.

    The version that came first gives the id. A headline never replaces the article's text.
    """
    is_article = pl.col("source").str.contains(".", literal=True) & pl.col("url").is_not_null()
    if not posts.select(is_article.any()).item():
        return posts
    posts = posts.with_columns(headline=pl.when(is_article).then("url")).with_columns(_headline_id())
    stored = table.stored(posts.select("source", id="headline").drop_nulls(), [*KEY, "text"])
    is_stored = pl.col("headline").is_in(stored["id"].implode())
    takes_over = ~IS_HEADLINE & pl.col("text").is_not_null() & is_stored
    fuller = [posts.filter(~IS_HEADLINE & (takes_over | ~is_stored))["headline"], stored.drop_nulls("text")["id"]]
    if (new := posts.filter(IS_HEADLINE & ~is_stored).drop_nulls("created_at")).height:
        first, last = new["created_at"].sort().gather([0, -1])
        near = table.scan(Period(first - DATES_APART, last + DATES_APART))
        others = near.filter(~IS_HEADLINE, pl.col("source").is_in(new["source"].unique().implode()))
        fuller.append(others.select(headline="url").collect().select(_headline_id()).to_series())
    is_needless = IS_HEADLINE & pl.col("id").is_in(pl.concat(fuller).implode())
    return (
        posts.filter(~is_needless)
        .with_columns(id=pl.when(takes_over).then("headline").otherwise("id"))
        .drop("headline")
    )


def _headline_id() -> pl.Expr:
    return pl.col("headline").map_elements(headline_id, pl.String)

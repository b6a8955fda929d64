"""The pages that a collection's articles link to, such as the emergency page that every report of a flood names."""

from collections.abc import Callable, Iterable
from datetime import date

import polars as pl

from groundswell.stages.collections.links.verdicts import is_home
from groundswell.stages.collections.method.matching import share_in
from groundswell.text.urls.boilerplate import are_boilerplate
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import domains
from groundswell.text.urls.keys import url_key
from groundswell.text.urls.social import is_social

ARTICLE = "article"
OFF_TOPIC = "only one site links to it, and it is a home page or not on the topic"
# More are a directory or a bibliography, which would drown the collection's own links.
MOST_LINKS = 50
MAY_HAVE_LINKS = (pl.col("article_links").list.len() > 0) | pl.col("is_read")
QueryOf = Callable[[str], str | None]


def in_articles(seen: pl.DataFrame, pages: pl.LazyFrame, query_of: QueryOf) -> pl.DataFrame:
    """A sighting of each link in the articles among `seen`, which came with their links or were fetched."""
    seen = seen.with_columns(linked_from="key", post_url="url", origin=pl.lit(ARTICLE))
    about = ["collection", "linked_from", "post_url", "origin", "article_links"]
    of_post = ["source", "id", "created_at", "author", "language", "distance_km"]
    posted = seen.drop_nulls("article_links").select(*about, *of_post)
    read = seen.filter("is_read").filter(~is_social(pl.col("url"))).sort("url", "posted_url")
    read = read.group_by("collection", "key", maintain_order=True).agg(
        pl.first("url", "read_title", "read_text", "linked_from", "post_url", "origin"),
        found_at=pl.coalesce("created_at", "found_at").min(),
        is_member=pl.col("page_text").is_not_null().any(),
    )
    # A post may lead anywhere, and a front page links to everything.
    is_on_topic = _are_on_topic(read.select("collection", title="read_title", page_text="read_text"), query_of)
    read = read.filter(pl.col("is_member") | is_on_topic)
    read = read.filter(~_are_home(read["url"]))
    fetched = read.join(_links_of_pages(pages, read["url"]), on="key").select(*about, "found_at")
    rows = pl.concat([posted, fetched], how="diagonal").explode("article_links").drop_nulls("article_links")
    rows = rows.rename({"article_links": "posted_url"})
    rows = rows.with_columns(linking_site=_sites(rows["post_url"]), post_class=pl.lit("P1An"))
    rows = rows.filter(~are_boilerplate(rows["posted_url"]), _sites(rows["posted_url"]) != pl.col("linking_site"))
    return rows.filter(pl.int_range(pl.len()).over("collection", "linked_from", "source", "id") < MOST_LINKS)


def leading_elsewhere(sightings: pl.DataFrame) -> pl.DataFrame:
    """Of addressed sightings. A short link may turn out to lead to the site itself, or to an advert."""
    return sightings.filter(_sites(sightings["url"]) != pl.col("linking_site"), ~are_boilerplate(sightings["url"]))


def without_footers(
    sightings: pl.DataFrame,
    posts_of: Callable[[Iterable[date]], pl.LazyFrame],
    members_of: Callable[[str], pl.LazyFrame],
) -> pl.DataFrame:
    """A link says nothing of the topic if its site has it in most of its articles that are not members.

    Each day is judged alone, so that later posts do not change an earlier list.
    """
    sightings = sightings.with_columns(day=pl.col("created_at").dt.date())
    site, asked = ["day", "linking_site"], sightings.select("collection", "day", "linking_site", "posted_url")
    if (asked := asked.drop_nulls().unique()).height:
        names = asked["collection"].unique()
        for counted, posts, by in (
            ("all", posts_of(asked["day"]), site),
            ("own", pl.concat(map(members_of, names)), ["collection", *site]),
        ):
            for name, counts in zip(("articles", "uses"), _counts(posts, by, asked["posted_url"]), strict=True):
                asked = asked.join(counts.rename({"len": f"{counted}_{name}"}), on=counts.columns[:-1], how="left")
        others = {name: pl.col(f"all_{name}") - pl.col(f"own_{name}").fill_null(0) for name in ("articles", "uses")}
        asked = asked.filter(others["uses"] > (others["articles"] / 2).clip(1))
    return sightings.join(asked, on=["collection", *site, "posted_url"], how="anti", maintain_order="left").drop("day")


def _counts(posts: pl.LazyFrame, by: list[str], wanted: pl.Series) -> list[pl.DataFrame]:
    """Of the articles, and of the uses of each wanted link in them."""
    links = pl.col("links").list.filter(pl.element().is_in(wanted.unique().implode()))
    articles = posts.drop_nulls(["title", "url"]).with_columns(
        day=pl.col("created_at").dt.date(),
        linking_site=pl.col("url").map_batches(_sites, pl.String, is_elementwise=True),
        posted_url=links,
    )
    uses = articles.select(*by, "posted_url").explode("posted_url").drop_nulls("posted_url")
    counts = articles.group_by(by).len(), uses.group_by(*by, "posted_url").len()
    return pl.collect_all((each.cast({"len": pl.Int64}) for each in counts), engine="streaming")


def are_off_topic(candidates: pl.DataFrame, query_of: QueryOf) -> pl.Series:
    """Most links in an article are credits or background. One site's word stands only until the page has been read."""
    is_doubtful = (pl.col("origins") == [ARTICLE]) & (pl.col("n_linking_sites") == 1) & pl.col("rejected").is_null()
    doubtful = candidates.with_row_index("row").filter(is_doubtful)
    is_read = pl.col("page_text").is_not_null()
    judged = doubtful.filter(is_read.any().over("list"))
    unrelated = judged.filter(is_read & ~_are_on_topic(judged, query_of, "list"))
    rows = pl.concat([doubtful["row"].filter(_are_home(doubtful["url"])), unrelated["row"]])
    return pl.repeat(False, candidates.height, eager=True).scatter(rows.unique().sort(), True)


def _are_on_topic(pages: pl.DataFrame, query_of: QueryOf, *apart: str) -> pl.Series:
    """A word's language is told from all the texts, so those of different collections are not read together."""
    verdicts = pl.repeat(True, pages.height, eager=True)
    text = pl.col("title").fill_null("") + " " + pl.col("page_text").fill_null("")
    for (name, *_), own in pages.select("collection", *apart, text).with_row_index().group_by("collection", *apart):
        if query := query_of(name):
            verdicts.scatter(own["index"], share_in(query, own["title"]) >= 0.5)
    return verdicts


def _are_home(urls: pl.Series) -> pl.Series:
    return pl.Series(map(is_home, urls), dtype=pl.Boolean)


def _sites(urls: pl.Series) -> pl.Series:
    """Servers on different ports of one host are different sites."""
    return domains(urls) + urls.str.extract(r"^[^/]*//[^/?#]*(:\d+)(?:[/?#]|$)").fill_null("")


def _links_of_pages(pages: pl.LazyFrame, urls: pl.Series) -> pl.DataFrame:
    """From each page's latest version. Its stored address may still have tracking parameters."""
    paths = urls.str.replace(r"[?#].*", "").implode()
    near = pages.filter(pl.col("final_url").str.replace(r"[?#].*", "").is_in(paths), status=200)
    rows = near.select("fetched_at", "url", "final_url", "links").collect().sort("fetched_at", "url")
    keys = pl.Series([url_key(crawl_url(url) or url) for url in rows["final_url"]], dtype=pl.String)
    return rows.select(key=keys, article_links="links").unique("key", keep="last")

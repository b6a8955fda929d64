"""Each place where a collection met a link, and the address that the link stands for."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from urllib.parse import urlsplit

import polars as pl

from groundswell.config.hosts import HostList, is_public
from groundswell.lake.contracts import contract
from groundswell.stages.collections.links.joins import with_matches
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import domains, has_known_ending
from groundswell.text.urls.keys import current_key, url_key
from groundswell.text.urls.post_links import identities, platform_of
from groundswell.text.urls.social import is_social

NOT_TRIED = "it has not been fetched yet"
REPLACED = "it is a post, and that post's links took its place"
NOT_PUBLIC = "its address is not public"
# Reposts are often cut in the middle of a link.
CUT_SHORT = re.compile(r"https?://(?:[^./:]+\.[a-z]?/|t\.co/\w{0,6}|t/|www\.[^./]*/)")
PRIVATE_NAME = re.compile(r"[^.]+|.*\.(?:localhost|local|internal|home\.arpa)")
LONGEST_CHAIN = 3
BY_AUTHOR = ["history", "tracking"]
"""The `via` of posts that were fetched for who wrote them, whatever they say."""
_POST = contract("collection_posts").polars_schema
_OF_POST = "collection created_at source id author title text language replies shares likes"
SIGHTING = pl.Schema(
    {name: _POST[name] for name in _POST if name in _OF_POST.split() or name.startswith("author_")}
    | dict.fromkeys(["posted_url", "post_url", "page_text", "origin", "post_class"], pl.String())
    | dict.fromkeys(["published_at", "found_at"], _POST["created_at"])
    | dict.fromkeys(["linked_from", "linking_site"], pl.String())
    | {"is_micro_collection": pl.Boolean(), "search_rank": pl.Int64(), "article_links": _POST["links"]}
)


def in_posts(members: pl.DataFrame) -> pl.DataFrame:
    """A row for each link of each post. An article is a sighting of its own address, and keeps its links.

    The posts have their classes.
    """
    is_reply = (pl.col("matched_by") == "reply") | (pl.col("via") == "thread")
    is_voiced = (pl.col("matched_by") == "voice") | pl.col("via").is_in(BY_AUTHOR)
    origins = {"voice": is_voiced, "thread": is_reply, "search": pl.col("via") == "search", "post": pl.lit(True)}
    origin = pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in origins.items())
    posts = members.with_columns(pl.col("post_class").cast(pl.String), origin=origin).rename({"url": "post_url"})
    words = pl.concat_str("title", "text", separator=" ", ignore_nulls=True)
    # A Mastodon server relays posts from many kinds of software, whose addresses may look like any page's.
    is_post = (pl.col("source") == "mastodon") | is_social(pl.col("post_url"))
    is_article = (~is_post & pl.col("title").is_not_null()).fill_null(False)
    carried = posts.filter(~is_article, pl.col("links").list.len() > 0)
    carried = carried.with_columns(text=words, title=pl.lit(None, pl.String), posted_url="links")
    articles = posts.filter(~is_post).with_columns(
        posted_url="post_url",
        page_text="text",
        text=pl.coalesce("title", "text"),
        published_at="created_at",
        article_links=pl.when(is_article).then("links"),
    )
    return pl.concat(_conformed(kind.drop_nulls("posted_url")) for kind in (articles, carried.explode("posted_url")))


def in_found_links(found: pl.DataFrame) -> pl.DataFrame:
    rows = found.filter("is_candidate").select(
        "collection",
        "posted_url",
        "origin",
        "found_at",
        text="title",
        search_rank=pl.when(origin="search").then("rank"),
        post_class=pl.when(origin="wikipedia").then(pl.lit("P1An")),
    )
    return _conformed(rows)


def _conformed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.match_to_schema(SIGHTING, missing_columns="insert", extra_columns="ignore")


def addressed(sightings: pl.DataFrame, resolutions: pl.LazyFrame, allowed: HostList) -> pl.DataFrame:
    """Adds the `url` to crawl, its `key` and `domain`, what a fetch showed, and why `unresolved` or `rejected`."""
    asked = _as_written(sightings["posted_url"].unique(), allowed)
    known = _resolved(resolutions, asked["link_key"])
    # Where a link led may have been tried again since, by its own address.
    later = known.select("key", own_key="link_key", own_time="tried_at").join(
        _resolved(resolutions, known["key"]), left_on="key", right_on="link_key", suffix="_later"
    )
    later = later.filter(pl.col("tried_at") > pl.col("own_time")).with_columns(link_key="own_key", key="key_later")
    known = pl.concat([known, later.select(known.columns)]).unique("link_key", keep="last")
    fate = asked.join(known, on="link_key", how="left").select(
        "posted_url",
        url=pl.coalesce("url", "link"),
        key=pl.coalesce("key", "link_key", "link"),
        is_read=pl.col("state").eq_missing("alive"),
        read_title="title",
        read_text="page_text",
        read_date="published_at",
        unresolved=pl.when(pl.col("state").is_null()).then(pl.lit(NOT_TRIED)).when(state="unread").then("reason"),
        rejected=pl.when(state="rejected").then("reason").when(pl.col("state").is_null()).then("fault"),
    )
    return with_matches(sightings, fate.with_columns(domains(fate["url"])), "posted_url")


def with_posts_replaced(
    sightings: pl.DataFrame,
    address: Callable[[pl.DataFrame], pl.DataFrame],
    links_of_posts: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """Addresses the sightings. A link to a post on the same platform gives way to that post's links, if it has any.

    `links_of_posts` takes rows of `collection` and `identity`, and adds the `links` to those that have any.
    """
    settled, columns = list[pl.DataFrame](), sightings.columns
    for _ in range(LONGEST_CHAIN):
        rows = address(sightings)
        target = pl.lit(identities(rows["url"]))
        is_same_platform = platform_of(target) == pl.coalesce(
            platform_of(pl.lit(identities(rows["post_url"]))), "source"
        )
        # A file need not say which platform its posts are from.
        rows = rows.with_columns(identity=pl.when(is_same_platform | (pl.col("source") == "file")).then(target))
        if (wanted := rows.select("collection", "identity").drop_nulls().unique()).is_empty():
            return pl.concat([*settled, rows.drop("identity", "post_url")])
        rows = with_matches(rows, links_of_posts(wanted), wanted.columns)
        rejected = pl.when(pl.col("links").is_not_null()).then(pl.lit(REPLACED)).otherwise("rejected")
        settled.append(rows.with_columns(rejected=rejected).drop("identity", "links", "post_url"))
        sightings = rows.drop_nulls("links").with_columns(posted_url="links").explode("posted_url").select(columns)
        if sightings.is_empty():
            break
    return pl.concat(settled)


def _as_written(posted_urls: pl.Series, allowed: HostList) -> pl.DataFrame:
    links, of_site = [], cache(partial(_of_site, allowed))
    for posted in posted_urls:
        link = crawl_url(posted)
        links.append((posted, link or posted, link and url_key(link), _fault(link, of_site)))
    return pl.DataFrame(links, dict.fromkeys(["posted_url", "link", "link_key", "fault"], pl.String), orient="row")


def _resolved(resolutions: pl.LazyFrame, link_keys: pl.Series) -> pl.DataFrame:
    """An earlier release may have stored a link with tracking parameters, so those with any are keyed again."""
    page = pl.col("link_key").str.split("?").list.first()
    near = resolutions.join(link_keys.to_frame("link_key").lazy(), on=page, how="semi").sort("tried_at").collect()
    keys = [current_key(link) if "?" in key else key for link, key in near.select("link", "link_key").iter_rows()]
    rows = near.with_columns(link_key=pl.Series(keys, dtype=pl.String)).drop("link")
    rows = rows.filter(pl.col("link_key").is_in(link_keys.implode())).unique("link_key", keep="last")
    urls = [crawl_url(url) or url for url in rows["url"]]
    return rows.with_columns(url=pl.Series(urls, dtype=pl.String), key=pl.Series(map(url_key, urls), dtype=pl.String))


def _fault(link: str | None, of_site: Callable[[str], tuple[bool, str | None]]) -> str | None:
    """What rules a link out without fetching it."""
    if link is None:
        return "it is not an http or https address"
    is_allowed, fault = of_site(link[: link.index("/", len("https://"))])
    return "the post cuts it short" if not is_allowed and CUT_SHORT.fullmatch(link) else fault


def _of_site(allowed: HostList, site: str) -> tuple[bool, str | None]:
    """Whether the settings allow it by name, and what rules it out."""
    parts = urlsplit(site)
    host = parts.hostname or ""
    if allowed.has(host, parts.port or (443 if parts.scheme == "https" else 80)):
        return True, None
    if host[-1].isdigit() or ":" in host:
        with suppress(ValueError):
            return False, None if is_public(host) else NOT_PUBLIC
    if PRIVATE_NAME.fullmatch(host.rstrip(".")):
        return False, NOT_PUBLIC
    return False, None if has_known_ending(host) else "its host does not end in a top-level domain"

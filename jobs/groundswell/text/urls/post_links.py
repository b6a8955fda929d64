"""Names the post or the account that a link points at, whichever of its addresses the link uses."""

import re
from urllib.parse import urlsplit

import polars as pl

from groundswell.text.urls.social import is_social, social_post

NEWS_ITEM = r"^https?://news\.ycombinator\.com/item\?id=(\d+)"
PROFILE = re.compile(
    r"https?://(?:www\.)?(?:(?:(?:twitter|x)\.com/(?:#!/)?@?|bsky\.app/profile/)([\w.:-]+)|([^/]+)/@(\w+))/?(?:\?.*)?"
)


def identities(urls: pl.Series) -> pl.Series:
    """`platform place id` for each link to a post, else null. The place is a Mastodon server, or empty."""
    distinct = urls.drop_nulls().unique()
    posts = distinct.filter(pl.select(is_social(pl.lit(distinct))).to_series())
    found = pl.Series([_identity(url) for url in posts], dtype=pl.String)
    return urls.replace_strict(posts, found, default=None, return_dtype=pl.String)


def platform_of(identity: pl.Expr) -> pl.Expr:
    return identity.str.extract(r"^(\S+)")


def short_id(identity: pl.Expr) -> pl.Expr:
    return identity.str.extract(r"(\S+)$")


def of_posts(posts: pl.DataFrame) -> pl.Series:
    """A saved tweet often has an id and no address."""
    return identities(posts["url"]).fill_null("twitter  " + posts["id"]).alias("identity")


def id_at_source(url: str) -> tuple[str, str] | None:
    """The type of source that can fetch a linked post, and the id to ask it for."""
    if item := re.match(NEWS_ITEM, url):
        return "hackernews", item[1]
    if (post := social_post(url)) is None:
        return None
    ids = {
        "bluesky": f"at://{post.author}/app.bsky.feed.post/{post.id}",
        "mastodon": url.partition("?")[0],
        "reddit": f"t3_{post.id}",
    }
    return (post.platform, ids[post.platform]) if post.platform in ids else None


def account(url: str) -> str | None:
    """The author whose profile this is, in lower case."""
    found = PROFILE.fullmatch(url.lower())
    return found and (found[1] or f"{found[3]}@{found[2]}")


def _identity(url: str) -> str | None:
    if item := re.match(NEWS_ITEM, url):
        return f"hackernews  {item[1]}"
    if (post := social_post(url)) is None:
        return None
    return f"{post.platform} {urlsplit(url).netloc if post.platform == 'mastodon' else ''} {post.id}"

"""Tells whose post or profile an address is. Bluesky's and Mastodon's post ids are such addresses too."""

import polars as pl

from groundswell.text.urls.wrappers import unwrapped

_SITE = r"(?i)^https?://(?:[a-z0-9-]+\.)*"
_NAMED = {
    "bluesky": r"^(?:at://|https?://bsky\.app/profile/)([^/?#]+)",
    "twitter": rf"{_SITE}(?:twitter|x)\.com/(?:#!/)?@?(\w+)",
    "reddit": rf"{_SITE}reddit\.com/u(?:ser)?/([\w-]+)",
    "hackernews": r"^https?://news\.ycombinator\.com/\w+\?id=([^\d&#][^&#]*)",
}
# A server shows another's account as /@user@host.
_FEDERATED = r"^https?://([^/]+)/(?:@|%40|users/)([^/?#@]+)(?:@([^/?#]+))?"


def owners(addresses: pl.Series) -> pl.DataFrame:
    """The `source` and `author` that each address names, or else a page inside it, spelt as in `posts`, or nulls."""
    addresses = addresses.cast(pl.String).rename("url")
    named = _named(addresses)
    inside = unwrapped(addresses.filter(named["author"].is_null()))
    inside = inside.hstack(_named(inside["inner"])).drop_nulls("author").unique("url", keep="first")
    return named.with_columns(addresses).update(inside.drop("inner"), on="url").drop("url")


def _named(addresses: pl.Series) -> pl.DataFrame:
    address = pl.lit(addresses)
    host, user, home = (address.str.extract(_FEDERATED, group) for group in (1, 2, 3))
    names = [address.str.extract(pattern).alias(source) for source, pattern in _NAMED.items()]
    found = pl.select(*names, mastodon=user + "@" + pl.coalesce(home, host))
    source = pl.coalesce(pl.when(pl.col(name).is_not_null()).then(pl.lit(name)) for name in found.columns)
    return found.select(source=source, author=pl.coalesce(found.columns))

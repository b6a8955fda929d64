"""Reduces links, a part at a time, to what their profiles need. A row's `profile` numbers its collection and day."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.spooling import compacted
from groundswell.stages.profiles.method.measures import HOST_OF_URL
from groundswell.stages.profiles.method.terms import CHARACTERS_READ
from groundswell.text.dates import TIMESTAMP
from groundswell.text.urls.domains import domains
from groundswell.text.urls.social import ANY_NETWORK, is_social

LINKS: dict[Any, Any] = {
    "url": pl.String,
    "page_text": pl.String,
    "published_at": TIMESTAMP,
    "collected_at": TIMESTAMP,
    "is_archived": pl.Boolean,
    "is_posted": pl.Boolean,
}
# Of one profile. Measuring a text takes about six times its size.
MOST_TEXT_BYTES = 250_000_000
# The thesis counts video sites and forums too, whose pages are not held as personal.
SOCIAL_HOST = rf"(?:^|\.)(?:(?:youtube|reddit|linkedin)\.com|youtu\.be|bsky\.app|{ANY_NETWORK})$"


def known_columns(links: pl.DataFrame) -> pl.DataFrame:
    """The columns of LINKS. Those that `links` lack are null."""
    return pl.concat([pl.DataFrame(schema=LINKS), links], how="diagonal_relaxed").select(*LINKS).cast(LINKS)


@dataclass(frozen=True)
class Links:
    rows: pl.DataFrame
    """Without text, and with `is_social` and hashes for `url`, `host` and `domain`."""
    hosts: pl.DataFrame
    """`profile`, a host as `value`, and its `n_links`."""
    pages: pl.DataFrame
    """`profile`, `url`, `page_text`, and the number of its row as `link`."""

    @classmethod
    def of(cls, parts: Iterable[pl.DataFrame]) -> "Links":
        """Each part has `profile` and the columns of LINKS. Any others stay in `rows`."""
        rows, hosts, pages, n_read = [], [], pl.DataFrame(), 0
        url, host = pl.col("url"), pl.col("host")
        for part in parts:
            own = part.select("profile", "url", "page_text").with_row_index("link", n_read).drop_nulls("page_text")
            pages, n_read = with_pages(pages, own), n_read + part.height
            part = part.with_columns(HOST_OF_URL).with_columns(hosted=pl.when(host.is_not_null()).then(url))
            hosts.append(part.drop_nulls("host").group_by("profile", value=host).len("n_links"))
            hashed = part.with_columns(
                url=stable_hash(url.str.replace_all(r"^https?://|[?#].*", "")),
                host=stable_hash(host),
                domain=stable_hash(pl.lit(domains(part["hosted"]))),
                is_social=host.str.contains(SOCIAL_HOST) | is_social(pl.col("hosted")),
            )
            rows.append(hashed.drop("page_text", "hosted"))
        return cls(pl.concat(rows), pl.concat(hosts).group_by("profile", "value").agg(pl.sum("n_links")), pages)


def with_pages(pages: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    """A profile with too much text keeps the pages whose addresses have the lowest hashes, whenever they come."""
    pages = pl.concat([pages, more]) if pages.width else more
    sizes = pl.col("page_text").str.len_bytes().clip(0, CHARACTERS_READ).cast(pl.Int64)
    if pages.select(sizes.sum()).item() > MOST_TEXT_BYTES:
        pages = pages.sort("profile", stable_hash(pl.col("url")), "page_text")
        pages = compacted(pages.filter((sizes.cum_sum() - sizes).over("profile") < MOST_TEXT_BYTES))
    return pages

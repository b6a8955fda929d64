"""Everything that must not be on one stream's disk: deleted posts, and whatever is a forgotten author's."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.posts import KEY_HASH, is_among
from groundswell.text.urls.post_links import id_at_source
from groundswell.text.urls.social import is_social, social_post
from groundswell.text.urls.wrappers import unwrapped

REDDIT_COMMENT = re.compile(r"reddit\.com/.*comments/\w+/[^/]*/(\w+)")


@dataclass(frozen=True)
class Erased:
    forgotten: Forgotten
    deleted: pl.Series
    """Hashes of the keys of posts that were deleted at their source."""
    theirs: pl.DataFrame
    """Those of forgotten authors' posts, as `post`, each with its `source`."""

    @classmethod
    def of(cls, lake: Lake, forgotten: Forgotten, found: pl.DataFrame) -> "Erased":
        """`found` has the keys of their posts that a dry run has left in place."""
        deleted = StoreTable(lake, "tombstones").scan().select(KEY_HASH).collect()["post"]
        theirs = StoreTable(lake, "forgotten_posts").scan().select("post", "source").collect()
        return cls(forgotten, deleted, pl.concat([theirs, found.select(KEY_HASH, "source")]).unique())

    def __bool__(self) -> bool:
        return bool(self.forgotten or len(self.deleted) or len(self.theirs))

    @property
    def version(self) -> str:
        names = self.forgotten.rows["digest"].str.head(15).str.to_integer(base=16)
        return " ".join(f"{len(each)}:{each.sum()}" for each in (self.deleted, self.theirs["post"], names))

    def posts(self, sources: pl.Series, ids: pl.Series) -> pl.Series:
        return _among(sources, ids, self.deleted) | self.their_posts(sources, ids)

    def their_posts(self, sources: pl.Series, ids: pl.Series) -> pl.Series:
        keys = pl.DataFrame({"source": sources, "id": ids}).with_columns(url=pl.lit(None, pl.String))
        return keys.select(is_among(self.theirs)).to_series() | self.forgotten.owns(ids)

    def their_pages(self, urls: pl.Series) -> pl.Series:
        """Whether each address is that of a forgotten author's profile or post."""
        return self.forgotten.owns(urls) | _pages_among(urls, self.theirs["post"])

    def deleted_pages(self, urls: pl.Series) -> pl.Series:
        return _pages_among(urls, self.deleted)

    def subjects(self, rows: pl.DataFrame) -> pl.Series:
        """For rows of `source`, `id`, `author` and `url`, any of which may be null."""
        is_theirs = self.forgotten.names(rows["author"], rows["source"]) | self.their_pages(rows["url"])
        return is_theirs | self.posts(rows["source"], rows["id"]) | self.deleted_pages(rows["url"])


def _among(sources: pl.Series, ids: pl.Series, hashes: pl.Series) -> pl.Series:
    keys = pl.DataFrame({"source": sources, "id": ids})
    return keys.select(KEY_HASH.is_in(hashes.implode()).fill_null(False)).to_series()


def _pages_among(urls: pl.Series, hashes: pl.Series) -> pl.Series:
    distinct = (urls if len(hashes) else urls.clear()).drop_nulls().unique().to_frame("url")
    pages = pl.concat([distinct.with_columns(inner="url"), unwrapped(distinct["url"])])
    rows = [(url, *key) for url, page in pages.filter(is_social(pl.col("inner"))).rows() for key in _keys_behind(page)]
    keys = pl.DataFrame(rows, dict.fromkeys(["url", "source", "id"], pl.String), orient="row")
    return urls.is_in(keys["url"].filter(_among(keys["source"], keys["id"], hashes)).implode()).fill_null(False)


def _keys_behind(url: str) -> list[tuple[str, str]]:
    """The keys that the post at this address may have."""
    keys, post = [key] if (key := id_at_source(url)) else [], social_post(url)
    if comment := REDDIT_COMMENT.search(url):
        keys.append(("reddit", f"t1_{comment[1]}"))
    if post and post.platform == "twitter":
        keys += [("twitter", post.id), ("file", post.id)]
    if post and post.platform == "mastodon":
        parts = urlsplit(url)
        keys.append(("mastodon", f"{parts.scheme}://{parts.netloc}/users/{post.author}/statuses/{post.id}"))
    return keys

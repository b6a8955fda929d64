"""Mastodon statuses. Ids and authors are the same on every server that shows them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

import msgspec
import polars as pl

from groundswell.sources.records.documents import Lines, Object, found, harvest_nested
from groundswell.sources.records.harvest import NOT_PUBLIC, OPTED_OUT, Basket, Count, Harvest, Post, seconds
from groundswell.sources.records.markup import text_and_links, web_links

SOURCE = "mastodon"


class Account(msgspec.Struct):
    acct: str
    id: str | int = ""
    url: str | None = None
    followers_count: Count | None = None
    following_count: Count | None = None

    @property
    def name(self) -> str:
        """`user@host`. The host is the profile's, since `acct` has none on the account's own server."""
        host = urlsplit(self.url or "").netloc
        return f"{self.acct.partition('@')[0]}@{host}" if host else self.acct


class _Named(msgspec.Struct):
    name: str | None = None
    url: str | None = None


class _Status(msgspec.Struct):
    id: str | int
    uri: str
    created_at: str
    account: Account
    content: str | None = None
    spoiler_text: str | None = None
    url: str | None = None
    language: str | None = None
    in_reply_to_id: str | int | None = None
    tags: list[_Named] | None = None
    mentions: list[Account] | None = None
    card: _Named | None = None
    replies_count: Count | None = None
    reblogs_count: Count | None = None
    favourites_count: Count | None = None


def harvest(lines: Lines, parents: Mapping[str, str] | None = None) -> Harvest:
    """`parents` gives the `uri` of the statuses that are answered, by the server's own id."""
    uris = dict(parents or {})
    result = harvest_nested(lines, is_status, partial(_take, uris))
    reply_to = pl.Series([uris.get(parent) for parent in result.posts["reply_to"]], dtype=pl.String)
    return replace(result, posts=result.posts.with_columns(reply_to=reply_to))


def is_status(node: Object) -> bool:
    return "account" in node and ("uri" in node or "content" in node)


def has_opted_out(account: object) -> bool:
    """Servers that know `indexable` set it only for those who agreed. Older ones have only `discoverable`."""
    if not isinstance(account, dict):
        return False
    consent = account.get("discoverable") if account.get("indexable") is None else account["indexable"]
    return consent is False or bool(account.get("noindex") or account.get("suspended"))


def hides_follows(account: object) -> bool:
    return isinstance(account, dict) and bool(account.get("hide_collections"))


def is_withheld(node: Object) -> bool:
    """True for a status or an account that may not be kept."""
    if "acct" in node:
        return has_opted_out(node)
    return is_status(node) and (not _is_public(node) or has_opted_out(node["account"]))


def uris_by_id(document: object) -> dict[str, str]:
    statuses = found(document, is_status)
    return {str(s.get("id")): s["uri"] for s in statuses if isinstance(s.get("uri"), str) and not is_withheld(s)}


def _is_public(status: Object) -> bool:
    return status.get("visibility") == "public" and not status.get("local_only")


def _take(uris: dict[str, str], record: Object, basket: Basket) -> None:
    if has_opted_out(record["account"]):
        basket.skipped[OPTED_OUT] += 1
        until = datetime.fromtimestamp(seconds(record["created_at"]), UTC)
        basket.remove_author(SOURCE, msgspec.convert(record["account"], Account).name, until)
        return
    if not _is_public(record):
        basket.skipped[NOT_PUBLIC] += 1
        return
    # A boost adds no text. It only shows the original, under the original's own id and time.
    if record.get("reblog"):
        basket.take(found(record["reblog"], is_status), partial(_take, uris))
        return
    status = msgspec.convert(record, _Status)
    uris[str(status.id)] = status.uri
    text, links = text_and_links(status.content or "")
    mentioned = status.mentions or []
    profiles = {account.url for account in mentioned}
    shared = [link for link in links if link not in profiles]
    post = Post(
        source=SOURCE,
        id=status.uri,
        handle=str(status.id),
        created_at=seconds(status.created_at),
        title=status.spoiler_text or None,
        text=text,
        author=status.account.name,
        url=status.url or status.uri,
        tags=[tag.name for tag in status.tags or () if tag.name],
        links=web_links(shared or [status.card.url if status.card else None]),
        mentions=[account.name for account in mentioned],
        reply_to=None if status.in_reply_to_id is None else str(status.in_reply_to_id),
        language=status.language,
        replies=status.replies_count,
        shares=status.reblogs_count,
        likes=status.favourites_count,
        author_followers=status.account.followers_count,
        author_following=status.account.following_count,
    )
    basket.add(post)

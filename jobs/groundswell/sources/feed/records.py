"""Items of RSS, Atom and JSON feeds."""

import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

import feedparser
import msgspec
import polars as pl

from groundswell.errors import InputError
from groundswell.sources.records.documents import parsed
from groundswell.sources.records.harvest import MALFORMED, TOO_DEEP, Basket, Harvest, Post
from groundswell.sources.records.markup import text_and_links, web_links
from groundswell.text.dates import parse_times

# Dates before the web, or past what a wrong time zone explains, are placeholders.
EARLIEST, CLOCK_ERROR = 631_152_000, timedelta(hours=15)
MOST_TAGS, MOST_ENTITY_BYTES, MOST_PROLOGUE_LINES = 500_000, 8_000_000, 2_000
ENTITY = re.compile(rb"""<!ENTITY\s+([^\s<]+)\s+("[^"]*"|'[^']*')""")
REFERENCE = re.compile(rb"&([^\s&;]+);")


@dataclass
class _Item:
    """What the formats have in common."""

    id: str | None
    url: str | None
    title: str | None
    body: tuple[str | None, list[str]]
    author: str | None
    tags: list[str]
    language: str | None
    published: str | None
    updated: str | None
    discusses: list[str] = field(default_factory=list)
    own_url: str | None = None
    """The article's address, where `url` is that of a service that counts clicks."""


@dataclass(frozen=True)
class Feed:
    harvest: Harvest
    next_url: str | None = None
    """The page of older items."""
    has_expired: bool = False


class _Author(msgspec.Struct):
    name: str | None = None


class _JsonItem(msgspec.Struct):
    id: str | int | None = None
    url: str | None = None
    external_url: str | None = None
    title: str | None = None
    content_html: str | None = None
    content_text: str | None = None
    summary: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    authors: list[_Author] | None = None
    author: _Author | None = None
    tags: list[str] | None = None
    language: str | None = None


def read_feed(body: bytes, url: str = "", content_type: str = "", fetched_at: datetime | None = None) -> Feed:
    """An item without a usable date takes `fetched_at`. A saved file has none, and such an item then has no time."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    if body.lstrip().startswith(b"{"):
        return _read_json(body, url, fetched_at)
    _check_size(body.replace(b"\0", b""))
    headers = {"content-type": content_type or "application/xml"}
    # Given bytes, feedparser would first try them as a file name. Given a base, it would rewrite opaque ids as URLs.
    try:
        document = feedparser.parse(io.BytesIO(body), response_headers=headers, sanitize_html=False)
    except (*MALFORMED, AssertionError) as error:
        raise InputError(f"it is too damaged to read as a feed ({str(error)[:80]!a})") from None
    if not document.get("version") and not document.entries:
        raise InputError("it is not an RSS, Atom or JSON feed")
    about, basket = document.feed, Basket()
    items: list[_Item] = []
    basket.take(document.entries, lambda entry, _: items.append(_from_entry(entry, about)))
    older = next((link.get("href") for link in about.get("links", []) if link.get("rel") == "next"), None)
    return Feed(_harvest(items, basket, url, about.get("link"), fetched_at), next(_resolved([older], url), None))


def _check_size(xml: bytes) -> None:
    """feedparser has no limits of its own. Without its zero bytes, UTF-16 is measured as UTF-8 is."""
    if xml.count(b"<") > MOST_TAGS:
        raise InputError(f"it has more than {MOST_TAGS:,} tags")
    if (root := re.search(rb"<\w", xml)) and xml.count(b"\n", 0, root.start()) > MOST_PROLOGUE_LINES:
        raise InputError(f"it has more than {MOST_PROLOGUE_LINES:,} lines before its first element")
    sizes = Counter[bytes]()
    for name, value in ENTITY.findall(xml):
        sizes[name] = min(sizes[name] + len(value) + sum(sizes[inner] for inner in REFERENCE.findall(value)), 1 << 60)
    if sizes and sum(sizes[name] for name in REFERENCE.findall(xml)) > MOST_ENTITY_BYTES:
        raise InputError(f"its entities expand to more than {MOST_ENTITY_BYTES // 10**6} MB")


def _from_entry(entry: Any, about: Any) -> _Item:
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    body = max((_plain(detail) for detail in bodies), key=lambda plain: len(plain[0] or ""))
    return _Item(
        id=entry.get("id"),
        url=entry.get("link"),
        title=_plain(entry.get("title_detail"))[0],
        body=body,
        author=(entry.get("author_detail") or about.get("author_detail") or {}).get("name") or entry.get("author"),
        tags=[tag.get("label") or tag.get("term") for tag in entry.get("tags", [])],
        language=entry.get("language") or (entry.get("title_detail") or {}).get("language") or about.get("language"),
        published=entry.get("published") or entry.get("created"),
        updated=dict.get(entry, "updated"),
        own_url=next((link for name, link in entry.items() if name.endswith("_origlink")), None),
    )


def _plain(detail: Any) -> tuple[str | None, list[str]]:
    if not detail:
        return None, []
    return text_and_links(detail["value"]) if "html" in detail["type"] else (detail["value"].strip() or None, [])


def _read_json(body: bytes, url: str, fetched_at: datetime | None) -> Feed:
    try:
        document = parsed(body)
    except RecursionError:
        raise InputError(f"it is {TOO_DEEP}") from None
    except msgspec.DecodeError:
        raise InputError("it is not valid JSON") from None
    if not isinstance(document.get("items"), list):
        raise InputError("it is not an RSS, Atom or JSON feed")
    inherited = {name: document[name] for name in ("authors", "author", "language") if name in document}
    items: list[_Item] = []
    basket = Basket().take(document["items"], lambda item, _: items.append(_from_json(item, inherited)))
    site, older = (
        link if isinstance(link := document.get(name), str) else None for name in ("home_page_url", "next_url")
    )
    harvest = _harvest(items, basket, url, site, fetched_at)
    return Feed(harvest, next(_resolved([older], url), None), document.get("expired") is True)


def _from_json(record: dict[str, Any], inherited: dict[str, Any]) -> _Item:
    item = msgspec.convert({**inherited, **record}, _JsonItem)
    authors = [item.author] if "author" in record or not item.authors else item.authors
    text, links = text_and_links(item.content_html or "")
    return _Item(
        id=None if item.id is None else str(item.id),
        url=item.url,
        title=item.title,
        body=(item.content_text or text or item.summary, links),
        author=", ".join(author.name for author in authors if author and author.name),
        tags=item.tags or [],
        language=item.language,
        published=item.date_published,
        updated=item.date_modified,
        discusses=[item.external_url] if item.external_url else [],
    )


def _harvest(items: list[_Item], basket: Basket, url: str, site: str | None, fetched_at: datetime | None) -> Harvest:
    # A link stands in for a missing id only where it tells the items apart. Alerts often all link to one page.
    n_titles = Counter(link for link, _ in {(item.url, item.title) for item in items if not item.id})
    for item in items:
        item.id = item.id or (item.url if n_titles[item.url] == 1 else None)
    dates = zip(_times(item.published for item in items), _times(item.updated for item in items), strict=True)
    return basket.take(zip(items, dates, strict=True), partial(_take, url, site or "", fetched_at)).harvest()


def _times(texts: Iterable[str | None]) -> list[float | None]:
    """feedparser's own reading is not used: it takes 2026/3/9 for the first of January."""
    return (parse_times(pl.Series(list(texts), dtype=pl.String)).dt.epoch("us") / 1e6).to_list()


def _take(
    url: str, site: str, fetched_at: datetime | None, dated: tuple[_Item, Iterable[float | None]], basket: Basket
) -> None:
    item, times = dated
    latest = (fetched_at + CLOCK_ERROR).timestamp() if fetched_at else float("inf")
    published, updated = (time if time and EARLIEST <= time <= latest else None for time in times)
    created_at = published or updated
    if fetched_at and (created_at is None or created_at > fetched_at.timestamp()):
        published, created_at = None, fetched_at.timestamp()
    text, links = item.body
    link = next(iter(web_links([item.own_url, item.url and urljoin(url or site, item.url)])), None)
    post = Post(
        # Neither may depend on the feed's own address, which a saved file does not have.
        source=_outlet(site) or _outlet(item.url or "") or "feed",
        id=item.id or hashlib.sha256(json.dumps([item.title, text]).encode()).hexdigest()[:32],
        created_at=created_at,
        is_undated=published is None,
        title=item.title,
        text=text,
        author=item.author or None,
        url=link,
        tags=list(dict.fromkeys(filter(None, item.tags))),
        links=web_links(_resolved([*item.discusses, *links], link or url or site)),
        language=item.language,
    )
    basket.add(post)


def _resolved(links: Iterable[str | None], base: str) -> Iterator[str]:
    for link in links:
        with suppress(ValueError):
            if link and not link.startswith("#"):
                yield urljoin(base, link)


def _outlet(address: str) -> str:
    return (urlsplit(address).hostname or "").removeprefix("www.")

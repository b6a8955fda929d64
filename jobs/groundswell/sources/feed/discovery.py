"""The feeds that a web page points to, or that a feed reader's OPML export lists."""

import re
from contextlib import suppress
from pathlib import Path

from groundswell.errors import InputError
from groundswell.sources.records.markup import Parser
from groundswell.text.urls.web import web_url

# Not `application/json`, which WordPress gives to its API on every page.
MEDIA_TYPES = {"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"}
LOOKS_LIKE_FEED = re.compile(r"[/.](?:rss|atom|feeds?)(?:(?:/[^?]*)?\.xml)?/?(?:\?|$)", re.IGNORECASE)
COMMENTS = re.compile(r"/comments/|feed=comments")
LARGEST_FILE = 10_000_000


class _StartTags(Parser):
    """It also reads OPML, where a title often has a bare `&` that an XML parser would refuse."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str]]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("base", "link", "a", "outline"):
            self.tags.append((tag, {name: (value or "").strip() for name, value in attrs}))


def feeds_in(page: bytes, base: str) -> tuple[list[str], list[str]]:
    """Those that the page declares, and its links that look like the site's feeds."""
    parser, declared, linked = _StartTags(), [], []
    with suppress(ValueError):
        parser.feed(page.decode(errors="replace"))
    for tag, given in parser.tags:
        if not given.get("href") or not (url := web_url(given["href"], base)) or COMMENTS.search(url):
            continue
        if tag == "base":
            base = url
        elif tag == "link" and "alternate" in given.get("rel", "").lower().split():
            declared += [url] * (given.get("type", "").lower().partition(";")[0] in MEDIA_TYPES)
        elif tag == "a" and LOOKS_LIKE_FEED.search(url) and _host(url).endswith(_host(base)):
            linked.append(url)
    return declared, linked


def feed_urls(file: Path) -> list[str]:
    """Of an OPML file: at any depth of folders, each once."""
    if file.stat().st_size > LARGEST_FILE:
        raise InputError(f"{file} is larger than {LARGEST_FILE // 10**6} MB, which no list of feeds is.")
    parser = _StartTags()
    try:
        parser.feed(file.read_text(encoding="utf-8", errors="replace"))
    except ValueError:
        raise InputError(f"{file} has a character reference that stands for no character.") from None
    listed = (given.get("xmlurl", "") for tag, given in parser.tags if tag == "outline")
    urls = (url.replace("feed://", "http://", 1).removeprefix("feed:") for url in listed)
    if web := [url for url in dict.fromkeys(urls) if url.lower().startswith(("http://", "https://"))]:
        return web
    raise InputError(f"{file} names no feed. An OPML file in UTF-8 has an <outline xmlUrl=...> for each.")


def _host(url: str) -> str:
    return "." + url.split("/")[2].removeprefix("www.")

"""Takes erased items out of a feed."""

import json
import re
from collections.abc import Callable
from typing import Any

from groundswell.sources.feed import records
from groundswell.sources.records.documents import parsed
from groundswell.sources.records.erasing import IsErased, Rules, posts_read
from groundswell.sources.records.harvest import Harvest

FEED_ITEM = re.compile(rb"<((?:\w+:)?(?:item|entry))[\s>](?:<!\[CDATA\[.*?\]\]>|.)*?</\1\s*>", re.DOTALL)
EMPTY_FEED = b'<rss version="2.0"><channel></channel></rss>'


def _without(body: bytes, is_erased: IsErased) -> bytes | None:
    start = body[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    if start.startswith(b"<"):
        return _feed_without(body, is_erased, _xml_without)
    if start.startswith(b"{") and b"jsonfeed.org" in body[:2000] and posts_read(_read_feed, body):
        return _feed_without(body, is_erased, _json_feed_without)
    return None


def _feed_without(body: bytes, is_erased: IsErased, cut: Callable[[bytes, Callable[[bytes], bool]], bytes]) -> bytes:
    """Ids and authors are the mapping's to tell, so each item is read as a feed of its own."""

    def is_tainted(feed: bytes) -> bool:
        return bool(list(filter(is_erased, posts_read(_read_feed, feed))))

    if not is_tainted(body):
        return body
    rest = cut(body, is_tainted)
    return EMPTY_FEED if is_tainted(rest) or not posts_read(_read_feed, rest) else rest


def _xml_without(body: bytes, is_tainted: Callable[[bytes], bool]) -> bytes:
    if not (items := list(FEED_ITEM.finditer(body))):
        return body
    head, tail = body[: items[0].start()], body[items[-1].end() :]
    return FEED_ITEM.sub(lambda item: b"" if is_tainted(head + item[0] + tail) else item[0], body)


def _json_feed_without(body: bytes, is_tainted: Callable[[bytes], bool]) -> bytes:
    feed = parsed(body.removeprefix(b"\xef\xbb\xbf"))

    def having(items: list[Any]) -> bytes:
        return json.dumps(feed | {"items": items}, ensure_ascii=False, separators=(",", ":")).encode()

    return having([item for item in feed["items"] if not is_tainted(having([item]))])


def _read_feed(body: bytes) -> Harvest:
    return records.read_feed(body).harvest


RULES = Rules(without=_without)

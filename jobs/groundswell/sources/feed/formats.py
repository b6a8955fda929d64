"""Saved feeds."""

import re

from groundswell.errors import InputError
from groundswell.sources.records.formats import BodyFormat
from groundswell.sources.records.harvest import Harvest

FEED = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)*+<(?:\w+:)?(?:rss|feed|RDF)\b"
    r'|\s*\{.*?"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org',
    re.DOTALL,
)


def _read(name: str, content: bytes) -> Harvest:
    # Late, so that an ingest of other files does not wait for feedparser.
    from groundswell.sources.feed.records import read_feed

    try:
        harvest = read_feed(content).harvest
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from None
    if harvest.posts.height and not harvest.posts["created_at"].count():
        raise InputError(f"No item in {name} has a date. Only a crawl can date them, by when they appear.")
    return harvest


FORMATS = [BodyFormat("feed", lambda _, head: bool(FEED.match(head.decode(errors="replace"))), _read)]

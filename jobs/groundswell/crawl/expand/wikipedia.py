"""Finds a topic's articles through the MediaWiki API, and reads their references."""

import asyncio
import logging
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from groundswell.config.net import NetSettings
from groundswell.net import Client, FetchError, Request, ThrottledError
from groundswell.pages.content import tidied
from groundswell.pages.reading import parse_html
from groundswell.sources.base import json_of
from groundswell.stages.collections.method.matching import share_in
from groundswell.stages.collections.method.opening import Row
from groundswell.text.queries.query import phrases
from groundswell.text.urls.web import web_url

MAXLAG_SECONDS, LARGEST_PAGE = 5, 500
NAMED_FROM = 0.6
WIKIMEDIA = re.compile(r"(?:^|\.)(?:wik(?:ipedia|inews|imedia|idata|isource|ivoyage|ibooks|iquote|tionary))\.org$")
# Wikimedia's limits for a client whose User-Agent has an email address or URL, and for one that has none.
REQUESTS_A_MINUTE, ANONYMOUS_REQUESTS_A_MINUTE = 200, 10
CONTACT = re.compile(r"\S@\S+\.\S|https?://\S")
log = logging.getLogger(__name__)
# Citation templates add links to a saved copy and to catalogue entries beside the source itself.
SAVED_COPY = re.compile(
    r"https?://(?:web\.archive\.org/web|archive\.(?:today|is|ph)|(?:www\.)?webcitation\.org|ghostarchive\.org)/"
)
CATALOGUE = re.compile(r"https?://(?:[\w-]+\.)*(?:worldcat\.org|wikipedia\.org|wikidata\.org|portal\.issn\.org)/")
LONGEST_NOTE = 300


@dataclass(frozen=True)
class Wiki:
    client: Client
    api: str

    async def references_on(self, query: str, max_articles: int, edited_since: datetime | None) -> list[Row]:
        """Nothing, unless an article's title names the topic: a new event's search finds only older events."""
        hits: dict[str, datetime] = {}
        for phrase in phrases(query):
            hits |= await self._search(phrase, max_articles)
        titles = [title for title, edited in hits.items() if not edited_since or edited >= edited_since]
        shares = dict(zip(titles, share_in(query, pl.Series(titles, dtype=pl.String)).tolist(), strict=True))
        if max(shares.values(), default=0) < NAMED_FROM:
            return []
        # Of equally fitting titles the shortest is the main one, as "X" is beside "Timeline of X".
        main = min(titles, key=lambda title: (-shares[title], len(title.split())))
        rows: list[Row] = []
        for rank, title in enumerate([main, *(title for title in titles if title != main)][:max_articles], 1):
            page = (await self._ask(action="parse", page=title, prop="text", redirects=1)).get("parse", {})
            article = {"found_in": title, "rank": rank, "is_candidate": shares[title] >= NAMED_FROM}
            rows += [
                article | {"posted_url": link, "title": note} for link, note in references(page.get("text", "")).items()
            ]
        return rows

    async def _search(self, phrase: str, limit: int) -> dict[str, datetime]:
        hits: dict[str, datetime] = {}
        onward: dict[str, Any] | None = {}
        while onward is not None and len(hits) < limit:
            size = min(limit - len(hits), LARGEST_PAGE)
            # Without `srwhat`, a wiki that has no search engine of its own looks at titles only.
            asked = {"list": "search", "srsearch": phrase, "srwhat": "text", "srprop": "timestamp", "srlimit": size}
            answer = await self._ask(action="query", **asked, **onward)
            try:
                found = {hit["title"]: datetime.fromisoformat(hit["timestamp"]) for hit in answer["query"]["search"]}
            except (KeyError, TypeError, ValueError):
                raise FetchError(self.api, "the answer is not what MediaWiki documents") from None
            onward = answer.get("continue") if found.keys() - hits.keys() else None
            hits |= found
        return hits

    async def _ask(self, **params: Any) -> dict[str, Any]:
        """MediaWiki reports errors in the body, with status 200. An article deleted since the search is just empty."""
        settings = self.client.settings
        params |= {"format": "json", "formatversion": 2, "maxlag": MAXLAG_SECONDS}
        for attempt in range(settings.retries + 1):
            request = Request(self.api, params, source="wikipedia", delay_seconds=_delay(self.api, settings))
            response = await self.client.fetch(request)
            answer: dict[str, Any] = json_of(response, dict)
            error = answer.get("error") or {}
            if not error or error.get("code") == "missingtitle":
                return answer
            if error.get("code") not in ("maxlag", "ratelimited"):
                raise FetchError(self.api, f"MediaWiki says: {error.get('info', '').rstrip('.')}")
            asked = response.headers.get("Retry-After", "")
            wait = timedelta(seconds=int(asked[:6]) if asked.isdecimal() else MAXLAG_SECONDS)
            if wait > settings.max_wait or attempt == settings.retries:
                break
            await asyncio.sleep(wait.total_seconds())
        raise ThrottledError(self.api, datetime.now(UTC) + wait)


def _delay(api: str, settings: NetSettings) -> float | None:
    if not WIKIMEDIA.search(urlsplit(api).hostname or ""):
        return None
    if not (has_contact := CONTACT.search(settings.contact)):
        _ask_for_contact()
    # One fewer, since a minute holds both the request at its start and the one at its end.
    allowed = (REQUESTS_A_MINUTE if has_contact else ANONYMOUS_REQUESTS_A_MINUTE) - 1
    return max(settings.api_delay_seconds, 60 / allowed)


@cache
def _ask_for_contact() -> None:
    log.warning("Wikipedia allows only 10 requests a minute. Set net.contact to an email address or URL to get 200.")


def references(html: str) -> dict[str, str]:
    """Each cited link, in order, with the words of its note. Other external links are not references."""
    found: dict[str, str] = {}
    for note in parse_html(html.encode(), "text/html; charset=utf-8").iter("li"):
        if note.get("id", "").startswith("cite_note-"):
            anchors = (anchor for anchor in note.iter("a") if "external" in anchor.get("class", "").split())
            links = [link for anchor in anchors if (link := web_url(anchor.get("href", ""), "https://wiki.invalid/"))]
            links = [link for link in links if not CATALOGUE.match(link)]
            body = next((span for span in note.iter("span") if "reference-text" in span.get("class", "")), note)
            for style in body.iter("style"):
                style.text = None
            for link in [link for link in links if not SAVED_COPY.match(link)] or links:
                found.setdefault(link, tidied("".join(map(str, body.itertext())))[:LONGEST_NOTE])
    return found

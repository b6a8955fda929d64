"""Saves what SearXNG lists today for each open collection."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.expand import searxng
from groundswell.crawl.loop import run
from groundswell.errors import SettingsError
from groundswell.lake.delta import StoreTable
from groundswell.lake.streams import Stream
from groundswell.net import Client, FetchError
from groundswell.sources.base import SourceError
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.collections.openings import open_collections
from groundswell.stages.refind.method.sightings import RESULTS_A_PAGE, SEARCH
from groundswell.text.counts import counted
from groundswell.text.queries.query import phrases

TABLE = "search_results"
# SearXNG reads a word that starts with one of these as a choice of engine, language or time-out.
OPERATORS = re.compile(r"(?<!\S)[!:<]+")
Searches = dict[tuple[str, str], list[str]]
"""The collections that want each query and vertical."""


@dataclass
class Saved:
    n_searches: int = 0
    n_results: int = 0
    errors: list[str] = field(default_factory=list)

    def describe(self) -> str:
        if not self.n_searches and not self.errors:
            return "Nothing to save: no open collection has a query that was not saved today."
        line = f"Saved {counted(self.n_results, 'result')} of {counted(self.n_searches, 'search', 'searches')}."
        return "\n  ".join([line, *self.errors])


def save_results(settings: Settings, now: datetime | None = None) -> Saved:
    """A search is saved once a UTC day. One that fails is in `errors`, and is made by the next call."""
    if not (server := settings.collections.searxng):
        raise SettingsError("There is no search engine to ask. Set collections.searxng to a SearXNG instance.")
    stream, today = Stream.as_pinned(settings), (now or datetime.now(UTC)).astimezone(UTC).date()
    with stream.lake.lease("refind"):
        saved = Saved()
        rows = run(_search(stream, server, _due(stream, today), saved))
        StoreTable(stream.lake, TABLE).upsert([row | {"date": today} for row in rows])
    return saved


def _due(stream: Stream, today: date) -> Searches:
    stored = StoreTable(stream.lake, TABLE).scan().filter(pl.col("date") == today)
    done = set(stored.select("collection", *SEARCH).unique().collect().rows())
    due: Searches = {}
    for opening in open_collections(stream):
        for query in phrases(opening["query"] or ""):
            for vertical in stream.settings.refind.verticals:
                if (opening["collection"], query, vertical) not in done:
                    due.setdefault((query, vertical), []).append(opening["collection"])
    return due


async def _search(stream: Stream, server: str, due: Searches, saved: Saved) -> list[Row]:
    rows: list[Row] = []
    async with Client(stream.settings.net, stream.lake) as client:
        for (query, vertical), names in due.items():
            asked = f"!{vertical} " * (vertical != "general") + OPERATORS.sub("", query)
            try:
                found = await searxng.results(client, server, asked, stream.settings.refind.max_results)
            except (FetchError, SourceError) as error:
                saved.errors.append(f"'{query}' in {vertical}: {error}")
                continue
            saved.n_searches += 1
            saved.n_results += len(found)
            search = {"query": query, "vertical": vertical}
            rows += [search | _placed(result) | {"collection": name} for name in names for result in found]
    return rows


def _placed(result: Row) -> Row:
    return {"page": (result["rank"] - 1) // RESULTS_A_PAGE + 1, "rank": result["rank"], "url": result["posted_url"]}

"""Stores the links that Wikipedia and SearXNG list for a collection."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

import polars as pl

from groundswell.crawl.expand import searxng
from groundswell.crawl.expand.request_log import RequestKey, RequestLog
from groundswell.crawl.expand.wikipedia import Wiki
from groundswell.crawl.loop import run
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.net import Client
from groundswell.stages.collections.method.opening import Row
from groundswell.text.queries.query import phrases

Listing = Callable[[Client], Awaitable[list[Row]]]


def read_listings(request_log: RequestLog, collection: Row) -> None:
    settings, name, query = request_log.settings.collections, collection["collection"], collection["query"]
    if api := settings.wikipedia:
        # An article that nobody has touched since a new event began is not about it.
        since = collection["since"] if collection["opened_by"] == "event" else None

        def articles(client: Client) -> Awaitable[list[Row]]:
            return Wiki(client, api).references_on(query, settings.max_articles, since)

        request_log.run(
            RequestKey(name, "wikipedia", _host(api), query), partial(_store, request_log, name, "wikipedia", articles)
        )
    if server := settings.searxng:
        for phrase in phrases(query):
            listing = partial(searxng.results, server=server, phrase=phrase, limit=settings.max_results)
            request_log.run(
                RequestKey(name, "searxng", _host(server), phrase),
                partial(_store, request_log, name, "search", listing),
            )


def _host(address: str) -> str:
    return urlsplit(address).netloc.rpartition("@")[2]


def _store(request_log: RequestLog, name: str, origin: str, listing: Listing) -> int:
    """A search result stays, with its best rank. A reference that editors have removed goes."""

    async def fetch() -> list[Row]:
        async with Client(request_log.settings.net, request_log.lake) as client:
            return await listing(client)

    stamp = {"collection": name, "origin": origin, "found_at": datetime.now(UTC)}
    fresh = contract("found_links").frame([row | stamp for row in run(fetch())])
    table = StoreTable(request_log.lake, "found_links")
    known, key = table.scan().filter(collection=name, origin=origin).collect(), table.contract.key
    rank = pl.min_horizontal("rank", "rank_before") if origin == "search" else pl.col("rank")
    rows = fresh.join(known, on=key, how="left", suffix="_before")
    table.upsert(rows.with_columns(rank=rank, found_at=pl.coalesce("found_at_before", "found_at")))
    if origin == "wikipedia":
        table.delete(known.join(fresh, on=key, how="anti"))
    return fresh.height

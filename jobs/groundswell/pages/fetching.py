"""Fetches pages, reads them, and stores them in `pages`."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.net import Client, FetchError, Request, Validators
from groundswell.pages.reading import read_content, submit
from groundswell.pages.rows import Row, located, page_frame, page_name
from groundswell.warc.writer import Capture, Location

STORED_EVERY = 2000
# Most hosts are waiting out their delay. Each holds at most one body, which bounds the memory.
HOSTS_A_CONNECTION = 4
ACCEPT = {"Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.5"}


async def fetch_pages(client: Client, urls: Iterable[str], lake: Lake, workers: int | None = None) -> pl.DataFrame:
    """Returns a row for each distinct URL, in order. A page that fails has an `error`, and does not stop the rest."""
    asked = {page_name(url): url for url in urls}
    known = await asyncio.to_thread(_archived_versions, lake, list(asked))
    by_host: defaultdict[str, list[str]] = defaultdict(list)
    for name in asked:
        by_host[name.partition("//")[2].partition("/")[0]].append(name)
    # The longest queues start first, since they decide when the last page arrives.
    queues = iter(sorted(by_host.values(), key=len, reverse=True))
    rows: list[Row] = []
    stored = [page_frame([])]

    async def store() -> None:
        pages = page_frame(rows)
        rows.clear()
        client.flush()
        await asyncio.to_thread(StoreTable(lake, "pages").upsert, pages)
        stored.append(pages)

    async def work_through_hosts() -> None:
        for name in (name for queue in queues for name in queue):
            rows.append(await _fetched_row(client, name, asked[name], known.get(name), workers))
            if len(rows) >= STORED_EVERY:
                await store()

    n_tasks = min(len(by_host), HOSTS_A_CONNECTION * client.settings.connections)
    tasks = [asyncio.create_task(work_through_hosts()) for _ in range(n_tasks)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    await store()
    order = pl.DataFrame({"url": list(asked)}, schema={"url": pl.String})
    return order.join(pl.concat(stored), on="url", maintain_order="left")


def latest_pages(pages: pl.LazyFrame) -> pl.LazyFrame:
    """The row last checked for each URL."""
    return pages.sort("checked_at", "fetched_at").unique("url", keep="last", maintain_order=True)


def _archived_versions(lake: Lake, urls: list[str]) -> dict[str, Row]:
    """A revisit record may point only to a capture in the lake's own WARC files."""
    pages = StoreTable(lake, "pages").scan()
    own = pages.filter(pl.col("url").is_in(urls), pl.col("status") == 200, pl.col("warc_file").str.starts_with("warc/"))
    return {
        row["url"]: row for row in latest_pages(own).collect().to_dicts() if (lake.root / row["warc_file"]).exists()
    }


def _request(url: str, known: Row | None) -> Request:
    if known is None:
        return Request(url, kind="page", headers=ACCEPT)
    location = Location(known["warc_file"], known["warc_offset"], known["warc_length"])
    earlier = Capture(known["final_url"], known["fetched_at"], known["digest"], location)
    validators = Validators(known["etag"], known["last_modified"])
    return Request(url, kind="page", headers=ACCEPT, validators=validators, earlier=earlier)


async def _fetched_row(client: Client, name: str, url: str, known: Row | None, workers: int | None) -> Row:
    try:
        response = await client.fetch(_request(url, known))
    except FetchError as error:
        now = datetime.now(UTC)
        return {"url": name, "fetched_at": now, "checked_at": now, "error": error.reason}
    capture = response.capture
    validators = {column: value for column, value in asdict(response.validators).items() if value}
    if known and capture and capture.fetched_at == known["fetched_at"]:
        return {**known, **validators, "checked_at": max(response.fetched_at, known["checked_at"])}
    content_type = response.headers.get("Content-Type", "")
    reading = await asyncio.to_thread(submit, workers, read_content, response.body, content_type, response.url)
    content = await asyncio.wrap_future(reading)
    answer = {"final_url": response.url, "status": response.status, **validators}
    stored = {"digest": capture.digest, **located(capture.location)} if capture else {}
    times = {"fetched_at": response.fetched_at, "checked_at": response.fetched_at}
    return {"url": name, **times, **answer, **asdict(content), **stored}

"""Resolves candidate links in batches, likeliest first, and stores each batch's verdicts before the next."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from urllib.parse import urlsplit

import polars as pl

from groundswell.crawl.expand.request_log import RequestLog
from groundswell.crawl.expand.visiting import OUT_OF_TIME, Visitor, front_page
from groundswell.lake.delta import StoreTable
from groundswell.stages.collections.links.candidates import PAGE_CHARACTERS
from groundswell.stages.collections.links.leads import UNPROVEN
from groundswell.stages.collections.links.verdicts import (
    Verdict,
    claimed_canonical,
    is_same_article,
    judge,
    needs_probe,
)
from groundswell.stages.collections.links.visits import Visit
from groundswell.stages.collections.method.opening import Row
from groundswell.text.urls.domains import registered_domain
from groundswell.text.urls.keys import url_key

# A host gets one request at a time, so a batch lasts as long as its longest queue.
LINKS_A_BATCH, LINKS_A_HOST = 500, 50
RETRIES_AFTER = [timedelta(minutes=30), timedelta(hours=3), timedelta(days=1)]
FRONT_PAGE_KEPT = timedelta(days=30)

Judged = dict[str, tuple[Verdict, Visit]]


def likeliest_first(candidates: pl.DataFrame) -> pl.DataFrame:
    """A curator's links lead. The others go by how many people, and what kinds of source, vouch for them."""
    origins = pl.col("origins")
    support = pl.sum_horizontal(
        2 * pl.coalesce("n_authors", "n_posts").log1p(),
        pl.sum_horizontal("replies", "shares", pl.col("likes").clip(0)).log1p() / 2,
        2 * pl.col("n_linking_sites").sub(1).clip(0).log1p(),
        1 + 2 / pl.col("search_rank").sqrt(),
        origins.list.contains("wikipedia") * 1.5,
        origins.list.contains("voice") * 1.0,
        pl.col("is_first_report") * 1.5,
        pl.col("is_micro_collection") * 0.5,
    )
    is_lead = pl.col("rejected").eq_missing(UNPROVEN)
    unresolved = candidates.filter(pl.col("unresolved").is_not_null() | is_lead)
    return unresolved.sort(
        ~origins.list.contains("curator"), "is_personal", is_lead, -support, "created_at", "url", nulls_last=True
    )


async def resolve(request_log: RequestLog, lists: Sequence[pl.DataFrame]) -> tuple[Counter[str], bool]:
    """Returns the count of each verdict, and whether links are left over.

    `lists` has each collection's candidates. They take turns, and a link that several have is fetched once.
    """
    lake, now = request_log.lake, datetime.now(UTC)
    tried = StoreTable(lake, "resolutions").scan().select("link_key", "n_tries", "not_before").collect()
    settled = set(tried.filter((pl.col("not_before") > now).fill_null(True))["link_key"])
    n_tries = dict(tried.filter(pl.col("not_before") <= now).select("link_key", "n_tries").iter_rows())
    limit = request_log.settings.collections.max_links
    queues = [[url for url in likeliest_first(rows)["url"] if url_key(url) not in settled] for rows in lists]
    links = {url_key(url): url for turn in zip_longest(*(queue[:limit] for queue in queues)) for url in turn if url}
    followed = {url for rows in lists for url in rows.drop_nulls("author_followers")["url"]}
    counts: Counter[str] = Counter()
    async with Visitor(request_log.settings.net, lake, request_log.deadline) as visitor:
        for batch in _batches(list(links.values())):
            if not request_log.has_time:
                break
            judged = await _with_canonicals(
                visitor, await judged_links(visitor, [url for url in batch if url_key(url) not in settled])
            )
            judged = {link: pair for link, pair in judged.items() if pair[0].reason != OUT_OF_TIME}
            counts.update(verdict.state for verdict, _ in judged.values())
            rows = _rows(judged, n_tries, settled)
            await asyncio.to_thread(StoreTable(lake, "resolutions").upsert, rows)
            settled.update(row["link_key"] for row in rows)
            live = [
                verdict.url for link, (verdict, _) in judged.items() if verdict.state == "alive" and link in followed
            ]
            await _read_front_pages(request_log, visitor, live)
    return counts, any(url_key(url) not in settled for queue in queues for url in queue)


def _batches(links: list[str]) -> Iterator[list[str]]:
    while links:
        batch: list[str] = []
        later: list[str] = []
        queued = Counter[str]()
        for link in links:
            queued[host := urlsplit(link).netloc] += 1
            (batch if queued[host] <= LINKS_A_HOST and len(batch) < LINKS_A_BATCH else later).append(link)
        yield batch
        links = later


async def judged_links(visitor: Visitor, links: list[str]) -> Judged:
    visits = await visitor.visit(links)
    unknown = await visitor.unknown_pages(visit.url for visit in visits.values() if needs_probe(visit))
    return {link: (judge(visit, unknown.get(visit.url)), visit) for link, visit in visits.items()}


async def _with_canonicals(visitor: Visitor, judged: Judged) -> Judged:
    """A canonical link is believed only once its page has been seen to be the same article."""
    live = {verdict.url: (verdict, visit) for verdict, visit in judged.values() if verdict.state == "alive"}
    claims = {url: claim for url, (_, visit) in live.items() if (claim := claimed_canonical(visit))}
    seen = live | await judged_links(visitor, sorted(set(claims.values()) - live.keys()))
    moves = {
        url: seen[claim]
        for url, claim in claims.items()
        if seen[claim][0].state == "alive" and is_same_article(live[url][1], seen[claim][1])
    }
    return {link: moves.get(pair[0].url, pair) if pair[0].state == "alive" else pair for link, pair in judged.items()}


def _rows(judged: Judged, n_tries: dict[str, int], settled: set[str]) -> list[Row]:
    """The address that a link led to gets a row as well, since it is the candidate from now on."""
    now, own, reached = datetime.now(UTC), [], []
    for link, (verdict, visit) in judged.items():
        n = n_tries.get(url_key(link), 0) + 1
        row: Row = {"url": verdict.url, "state": verdict.state, "reason": verdict.reason, "n_tries": n, "tried_at": now}
        if verdict.is_passing and n <= len(RETRIES_AFTER):
            row["not_before"] = now + RETRIES_AFTER[n - 1]
        if verdict.state == "alive":
            text = visit.text and visit.text[:PAGE_CHARACTERS]
            row |= {"title": visit.title, "page_text": text, "published_at": visit.published_at}
        own.append(row | {"link": link, "link_key": url_key(link)})
        if url_key(verdict.url) not in settled:
            reached.append(row | {"link": verdict.url, "link_key": url_key(verdict.url)})
    return [*reached, *own]


async def _read_front_pages(request_log: RequestLog, visitor: Visitor, urls: list[str]) -> None:
    """A site's own account is one that posts its links, and that its front page links back to."""
    now = datetime.now(UTC)
    known = StoreTable(request_log.lake, "sites").scan().filter(pl.col("tried_at") > now - FRONT_PAGE_KEPT).collect()
    homes = sorted(set(map(front_page, urls)) - set(known["front_page"]))
    rows = [
        {
            "front_page": home,
            "domain": registered_domain(urlsplit(home).hostname or ""),
            "accounts": accounts,
            "tried_at": now,
        }
        for home, accounts in zip(homes, await asyncio.gather(*map(visitor.accounts_on, homes)), strict=True)
        if accounts is not None
    ]
    await asyncio.to_thread(StoreTable(request_log.lake, "sites").upsert, rows)

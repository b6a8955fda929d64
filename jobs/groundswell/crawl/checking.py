"""Tries sources without keeping anything, and finds those of a site."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import filterfalse

from groundswell.config.crawl import SourceOptions, options_type
from groundswell.config.loading import validated
from groundswell.config.net import NetSettings
from groundswell.crawl.catalog import source_of
from groundswell.crawl.loop import Budget, Paginator, run
from groundswell.errors import GroundswellError
from groundswell.lake import Lake
from groundswell.net import Client, FetchError, Request
from groundswell.sources.base import Audience, Consent, Page
from groundswell.sources.feed.discovery import feeds_in
from groundswell.sources.records.harvest import MALFORMED, NOT_PUBLIC, OPTED_OUT
from groundswell.sources.sitemap.client import is_named_news
from groundswell.text.urls.web import web_url

# Someone is waiting for the answer.
TIMEOUT_SECONDS, LONGEST_WAIT = 15.0, timedelta(seconds=15)
MOST_CANDIDATES = 10
SITEMAP_LINE = re.compile(r"^[ \t\ufeff]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass
class Trial:
    """What the first page of one timeline or feed gave."""

    lane: str
    n_posts: int = 0
    n_withheld: int = 0
    error: str | None = None
    articles: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Site:
    url: str
    found: dict[str, list[Trial]]
    """The addresses that work, by type of source."""
    remarks: list[str]
    """Why something was left out."""


def check(
    net: NetSettings, sources: Mapping[str, SourceOptions], sites: Sequence[str] = ()
) -> tuple[dict[str, list[Trial]], list[Site]]:
    async def check_all() -> tuple[dict[str, list[Trial]], list[Site]]:
        async with _paginator(net) as paginator:
            trials, found = await asyncio.gather(
                asyncio.gather(*(_try_source(paginator, options) for options in sources.values())),
                asyncio.gather(*(_explore(paginator, url) for url in sites)),
            )
        return dict(zip(sources, trials, strict=True)), found

    return run(check_all())


@asynccontextmanager
async def _paginator(net: NetSettings) -> AsyncIterator[Paginator]:
    hurried = {"retries": min(net.retries, 1), "timeout_seconds": min(net.timeout_seconds, TIMEOUT_SECONDS)}
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake.to_be(validated({"lake": {"path": folder}}))
        async with Client(net.model_copy(update={**hurried, "max_wait": LONGEST_WAIT}), lake) as client:
            yield Paginator(client, lake, "trial", _assumed)


async def _assumed(asked: Consent) -> dict[str, Audience | None]:
    """A trial only counts posts, so it reads no profiles."""
    return {author: [None, None] for author in asked.authors}


async def _try_source(paginator: Paginator, options: SourceOptions) -> list[Trial]:
    source = source_of(options)
    slots = asyncio.Semaphore(source.parallel_lanes)

    async def try_lane(lane: str) -> Trial:
        trial, budget = Trial(lane), Budget(0, 1)

        async def count(page: Page) -> None:
            if page.body is not None:
                harvest = await asyncio.to_thread(source.read, page.body, page.context)
                trial.n_posts += harvest.posts.height
                trial.articles.update(harvest.posts["url"].drop_nulls())
                trial.n_withheld += harvest.skipped[OPTED_OUT] + harvest.skipped[NOT_PUBLIC]

        try:
            async with slots:
                steps = source.poll(lane, {}, datetime.now(UTC))
                if not await paginator.walk(steps, count, budget) and not trial.n_posts:
                    # A source saves its cursor before it says that it has ended or holds nothing of use.
                    await asyncio.to_thread(next, steps, None)
        except GroundswellError as error:
            trial.error = str(error)
        except MALFORMED:
            trial.error = f"The answer from {lane} is not what the service documents."
        return trial

    return await asyncio.gather(*map(try_lane, source.lanes()))


async def _explore(paginator: Paginator, url: str) -> Site:
    """Feeds come from the page's own links, and news sitemaps from robots.txt."""
    remarks, feeds, sitemaps, home = list[str](), list[Trial](), list[str](), url
    try:
        page = (await paginator.client.fetch(Request(url, kind="page"))).raise_for_status()
        (declared, linked), home = feeds_in(page.body, page.url), page.url
        feeds = await _working(paginator, "feed", declared, remarks)
        feeds = feeds or await _working(paginator, "feed", linked, remarks)
        feeds = feeds or await _working(paginator, "feed", [home], [])
    except FetchError as error:
        remarks.append(str(error))
    with suppress(FetchError):
        robots = (await paginator.client.fetch(Request(web_url("/robots.txt", home) or home))).raise_for_status()
        lines = SITEMAP_LINE.findall(robots.body.decode(errors="replace"))
        sitemaps = [address for line in lines if (address := web_url(line, robots.url))]
    news = await _working(paginator, "sitemap", list(filter(is_named_news, sitemaps)), remarks)
    # Any empty sitemap could be one for news, so one with another name must show an article.
    others = [] if news else await _working(paginator, "sitemap", list(filterfalse(is_named_news, sitemaps)), [])
    found = {"feed": feeds, "sitemap": news or [trial for trial in others if trial.n_posts]}
    return Site(url, {kind: trials for kind, trials in found.items() if trials}, remarks)


async def _working(paginator: Paginator, kind: str, urls: list[str], remarks: list[str]) -> list[Trial]:
    """Says in `remarks` why the others are left out."""
    if not (urls := list(dict.fromkeys(urls))):
        return []
    if urls[MOST_CANDIDATES:]:
        remarks.append(f"Only the first {MOST_CANDIDATES} of {len(urls)} {kind}s were tried.")
    options = options_type(kind).model_validate({"type": kind, "urls": urls[:MOST_CANDIDATES]})
    working = list[Trial]()
    for url, trial in zip(urls, await _try_source(paginator, options), strict=False):
        if trial.error:
            remarks.append(trial.error)
        # One feed in two formats may give each article two ids.
        elif not (trial.articles and any(trial.articles == other.articles for other in working)):
            working.append(replace(trial, lane=url))
    return working

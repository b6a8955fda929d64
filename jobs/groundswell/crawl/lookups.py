"""Asks a source for something on purpose: a search, a thread, an author's history, followers or followees."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.batch_writer import BatchWriter
from groundswell.crawl.catalog import chosen, source_class, source_of
from groundswell.crawl.loop import Budget, Paginator, run
from groundswell.lake import Lake
from groundswell.lake.posts import KEY, PostStore
from groundswell.net import Client
from groundswell.sources.base import Page, Source, Steps
from groundswell.sources.records.harvest import KEYS, TOO_OLD

# Old posts that may be pinned to the top of a listing, and so do not show that it has reached the past.
MOST_PINNED = 4


def sources_with(settings: Settings, method: str) -> list[str]:
    """The configured sources that offer a lookup, such as `history`."""
    return [
        name
        for name, options in settings.crawl.sources.items()
        if getattr(source_class(options.type), method) is not getattr(Source, method)
    ]


@dataclass
class Answer:
    keys: pl.DataFrame = field(default_factory=KEYS.to_frame)
    """Of the posts."""
    accounts: dict[str, None] = field(default_factory=dict)
    """In the order listed."""
    gone_authors: set[str] = field(default_factory=set)
    is_hidden: bool = False
    is_whole: bool = False
    """The service answered, and had no more."""

    @property
    def size(self) -> int:
        return self.keys.height + len(self.accounts)


@dataclass(frozen=True)
class Session:
    """Many lookups over one client. What they find is in the lake once `writer` has committed."""

    paginator: Paginator
    source: Source[Any]
    writer: BatchWriter

    @classmethod
    @asynccontextmanager
    async def open(cls, paginator: Paginator, source: Source[Any], writing: asyncio.Lock) -> AsyncIterator["Session"]:
        with closing(BatchWriter(paginator, source, writing)) as writer:
            try:
                yield cls(paginator, source, writer)
            finally:
                await writer.commit()

    async def history(self, author: str, via: str, limit: int, max_pages: int, since: datetime | None) -> Answer:
        context = {"since": since.astimezone(UTC).isoformat()} if since else {}
        return await self.ask(self.source.history(author, since), via, limit, max_pages, since, context)

    async def ask(
        self,
        steps: Steps,
        via: str,
        limit: int,
        max_pages: int,
        since: datetime | None = None,
        context: Mapping[str, str] | None = None,
    ) -> Answer:
        answer, budget, is_answered = Answer(), Budget(math.inf, max_pages), False

        async def keep(page: Page) -> None:
            nonlocal is_answered
            harvest = await self.writer.add(replace(page, context={**page.context, **(context or {})}), via)
            is_answered, answer.is_hidden = True, page.is_hidden
            answer.keys = pl.concat([answer.keys, harvest.posts.select(KEY)])
            answer.accounts |= dict.fromkeys(page.accounts)
            for part in filter(None, (harvest, page.removals)):
                answer.gone_authors.update(part.gone_authors["author"])
            n_dropped = harvest.skipped[TOO_OLD]
            n_old = n_dropped + (harvest.posts.filter(pl.col("created_at") < since).height if since else 0)
            if answer.size >= limit or n_old > MOST_PINNED or 0 < n_old == n_dropped + harvest.posts.height:
                budget.pages = 0
            await self.writer.commit_if_due()

        answer.is_whole = await self.paginator.walk(self.writer.guard.scrubbing(steps), keep, budget) and is_answered
        return answer


class Lookup:
    """Posts are archived and stored as in a crawl, and returned as they are stored.

    Whole pages are kept, so a little more than `limit` may come, and a search may reach a little past `since`.
    """

    def __init__(self, settings: Settings, source: str) -> None:
        options = chosen(settings, [source])[source]
        self._settings, self._name, self._max_pages = settings, source, settings.crawl.max_pages
        self._source = source_of(options)
        self._lake = Lake.open(settings, create=True)

    def search(
        self, query: str, *, limit: int = 500, since: datetime | None = None, via: str = "search"
    ) -> pl.DataFrame:
        return self._stored(self._ask(self._source.search(query), via, limit, since))

    def thread(self, post_id: str, *, limit: int = 500) -> pl.DataFrame:
        return self._stored(self._ask(self._source.thread(post_id), "thread", limit))

    def history(
        self, author: str, *, limit: int = 500, since: datetime | None = None, via: str = "history"
    ) -> pl.DataFrame:
        return self._stored(
            run(self._alone(lambda session: session.history(author, via, limit, self._max_pages, since)))
        )

    def followers(self, author: str, *, limit: int = 1000) -> list[str]:
        return list(self._ask(self._source.followers(author), "history", limit).accounts)[:limit]

    def followees(self, author: str, *, limit: int = 1000) -> list[str]:
        return list(self._ask(self._source.followees(author), "history", limit).accounts)[:limit]

    def _stored(self, answer: Answer) -> pl.DataFrame:
        return PostStore(self._lake).stored(answer.keys).sort("created_at", "id")

    def _ask(self, steps: Steps, via: str, limit: int, since: datetime | None = None) -> Answer:
        return run(self._alone(lambda session: session.ask(steps, via, limit, self._max_pages, since)))

    async def _alone(self, question: Callable[[Session], Awaitable[Answer]]) -> Answer:
        async with (
            Client(self._settings.net, self._lake) as client,
            Session.open(Paginator(client, self._lake, self._name), self._source, asyncio.Lock()) as session,
        ):
            return await question(session)

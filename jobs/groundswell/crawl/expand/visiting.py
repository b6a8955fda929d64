"""Fetches links to WARC and `pages`, and notes what `pages` does not keep: the way there, and where a page leads on."""

import asyncio
import secrets
import time
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from groundswell.config.net import NetSettings
from groundswell.lake import Lake
from groundswell.lake.forgotten import Forgotten
from groundswell.net import Client, FetchError, RefusedError, Request, Response, Validators
from groundswell.net.errors import TransientError
from groundswell.net.secrets import MASK
from groundswell.pages import fetch_pages, read_content
from groundswell.pages.fetching import ACCEPT
from groundswell.pages.markup import linked_accounts, refresh_url
from groundswell.pages.reading import HTML
from groundswell.pages.rows import page_name
from groundswell.stages.collections.links.verdicts import FORGOTTEN
from groundswell.stages.collections.links.visits import Visit
from groundswell.text.urls.web import web_url

MOST_REFRESHES = 4
OUT_OF_TIME = "the crawl ran out of time"


class Visitor(Client):
    def __init__(self, settings: NetSettings, lake: Lake, deadline: float) -> None:
        """At `deadline`, on the monotonic clock, requests still under way get one time-out more."""
        super().__init__(settings, lake)
        self._lake, self._deadline = lake, deadline + settings.timeout_seconds
        self._seen: dict[str, Visit] = {}
        """Each link's visit, without the page's content."""
        self._unknown_pages: dict[str, Visit | None] = {}
        self._forgotten = Forgotten.of(lake)

    def objection(self, url: str) -> str | None:
        return FORGOTTEN if self._forgotten and self._forgotten.owns(pl.Series([url])).item() else None

    async def fetch(self, request: Request) -> Response:
        link = request.url
        try:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                # The body is needed even if it is unchanged. The archive still writes only a revisit record.
                response = await super().fetch(replace(request, validators=Validators()))
        except TimeoutError:
            self._seen[link] = Visit((link,), error=OUT_OF_TIME, is_passing=True)
            raise TransientError(link, OUT_OF_TIME) from None
        except FetchError as error:
            is_passing = not isinstance(error, RefusedError) or "cannot be read" in error.reason
            self._seen[link] = Visit(_hops(link, [link, error.url]), error=error.reason, is_passing=is_passing)
            raise
        content_type, header = (response.headers.get(name, "") for name in ("Content-Type", "Refresh"))
        onward = refresh_url(response.body, content_type, header, response.url)
        self._seen[link] = Visit(_hops(link, [*response.redirects, response.url]), response.status, refresh_url=onward)
        return response

    async def visit(self, links: Iterable[str], refreshes: int = MOST_REFRESHES) -> dict[str, Visit]:
        sent = {link: link.partition("#")[0] for link in links}
        if not sent:
            return {}
        pages = {row["url"]: row for row in (await fetch_pages(self, sent.values(), self._lake)).to_dicts()}
        visits = {}
        for link, request in sent.items():
            page = pages[page_name(request)]
            seen = self._seen.get(request) or Visit((link,), error=OUT_OF_TIME, is_passing=True)
            content = {name: page[name] for name in ("title", "text", "published_at", "canonical_url")}
            visits[link] = replace(seen, hops=(link, *seen.hops[1:]), is_html=page["media_type"] == HTML, **content)
        stubs = {link: onward for link, visit in visits.items() if refreshes and (onward := visit.onward)}
        refused = {url: Visit((url,), error=reason) for url in stubs.values() if (reason := self.objection(url))}
        further = refused | await self.visit(set(stubs.values()) - refused.keys(), refreshes - 1)
        for link, onward in stubs.items():
            visits[link] = replace(further[onward], hops=visits[link].hops + further[onward].hops)
        return visits

    async def unknown_pages(self, urls: Iterable[str]) -> dict[str, Visit | None]:
        """For each URL, what its site answers for a path that cannot exist. A site is asked once a crawl."""
        homes = {url: front_page(url) for url in urls}
        unknown = sorted(set(homes.values()) - self._unknown_pages.keys())
        self._unknown_pages |= zip(unknown, await asyncio.gather(*map(self._probe, unknown)), strict=True)
        return {url: self._unknown_pages[home] for url, home in homes.items()}

    async def accounts_on(self, home: str) -> list[str] | None:
        response = await self._glance(home)
        if response is None:
            return None
        return await asyncio.to_thread(
            linked_accounts, response.body, response.headers.get("Content-Type", ""), response.url
        )

    async def _probe(self, home: str) -> Visit | None:
        link = home + secrets.token_hex(10)
        if (response := await self._glance(link)) is None:
            return None
        page = await asyncio.to_thread(
            read_content, response.body, response.headers.get("Content-Type", ""), response.url
        )
        return replace(self._seen[link], title=page.title, text=page.text)

    async def _glance(self, url: str) -> Response | None:
        """A page that is only looked at, and is kept out of the archive."""
        try:
            response = await self.fetch(Request(url, kind="page", headers=ACCEPT, scrub=lambda _: None))
        except FetchError:
            return None
        return response if response.is_success else None


def front_page(url: str) -> str:
    return web_url("/", url) or url


def _hops(link: str, shown: list[str]) -> tuple[str, ...]:
    """An address whose token was masked cannot be crawled, so the one before it stands."""
    return (link, *(hop for hop in shown[1:] if MASK not in hop and hop != link))

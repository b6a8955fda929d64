"""The client: redirects, robots.txt, turns and retries around each exchange."""

import asyncio
import random
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Self

import aiohttp

from groundswell.config.net import NetSettings
from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.net.archive import Archive
from groundswell.net.errors import RefusedError, StatusError, TransientError
from groundswell.net.hops import Hop
from groundswell.net.messages import Request, Response
from groundswell.net.pacing import Pace, asked_pause
from groundswell.net.robots import RobotsCache
from groundswell.net.transport import Transport, WebSocket, explained
from groundswell.warc.bodies import BodyTooLargeError, decompressed

REDIRECTS, PERMANENT = {301, 302, 303, 307, 308}, {301, 308}
WORTH_RETRYING = {408, 429, 500, 502, 503, 504, 520, 522}


class Client:
    """Use as `async with Client(settings.net, lake) as client`. Any number of tasks may share it."""

    def __init__(self, settings: NetSettings, lake: Lake) -> None:
        self.settings = settings
        self._archive = Archive(settings, lake)
        self._slots = asyncio.Semaphore(settings.connections)
        self._pace_of = cache(partial(Pace, lake.root))
        self._robots = RobotsCache(self._fetch_robots)

    async def __aenter__(self) -> Self:
        self._transport = Transport(self.settings)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._robots.cancel()
        await self._transport.close()
        self._archive.close()

    async def fetch(self, request: Request) -> Response:
        """The last answer, whatever its status. Raises FetchError if there is none, or if it is still throttled."""
        return await self._follow(request, obeys_robots=request.kind == "page")

    async def download(self, request: Request, target: Path) -> Response:
        """Streams a 2xx body to `target`, which appears only when whole. Nothing is archived."""
        plain = replace(request, headers={**request.headers, "Accept-Encoding": "identity"})
        return await self._follow(plain, obeys_robots=request.kind == "page", target=target)

    @asynccontextmanager
    async def websocket(self, request: Request) -> AsyncIterator[WebSocket]:
        """Connects once to a ws or wss URL. Nothing is archived. A refused handshake raises StatusError."""
        hop = Hop.first(replace(request, url=re.sub(r"^ws", "http", request.url)))
        with explained(hop):
            try:
                async with asyncio.timeout(self.settings.timeout_seconds):
                    socket = await self._transport.session_for(hop.url).ws_connect(hop.url, headers=hop.headers())
            except aiohttp.WSServerHandshakeError as error:
                raise StatusError(hop.shown, error.status) from None
        try:
            yield WebSocket(socket, hop)
        finally:
            await socket.close()

    def flush(self) -> None:
        """Returns once all that was archived is on disk. Call it before moving a cursor."""
        self._archive.flush()

    def objection(self, url: str) -> str | None:
        """A subclass's reason not to ask for an address, even by way of a redirect."""
        return None

    async def _follow(self, request: Request, *, obeys_robots: bool, target: Path | None = None) -> Response:
        hop = Hop.first(request)
        passed: list[str] = []
        moved_to, is_permanent = None, True
        while True:
            if reason := self.objection(hop.shown):
                raise RefusedError(passed[-1] if passed else hop.shown, reason)
            if obeys_robots:
                self._pace_of(hop.url.raw_authority).crawl_delay = await self._robots.admit(hop)
            response = await self._with_retries(hop, target)
            if response.status not in REDIRECTS or "Location" not in response.headers:
                return replace(response, redirects=tuple(passed), moved_to=moved_to)
            passed.append(hop.shown)
            if len(passed) > self.settings.max_redirects:
                raise RefusedError(passed[0], f"it redirects more than {self.settings.max_redirects} times")
            hop = hop.redirected(response.status, response.headers["Location"])
            if is_permanent := is_permanent and response.status in PERMANENT:
                moved_to = hop.shown

    async def _with_retries(self, hop: Hop, target: Path | None) -> Response:
        pace = self._pace_of(hop.url.raw_authority)
        attempt = 0
        while True:
            is_last = attempt == self.settings.retries
            backoff = self.settings.backoff_seconds * 2**attempt * random.uniform(1, 1.25)
            try:
                response = await self._exchange(hop, target, pace, backoff)
            except TransientError:
                if is_last:
                    raise
            else:
                if response.status not in WORTH_RETRYING or "Memento-Datetime" in response.headers:
                    return response
                if is_last and response.status == 429:
                    raise pace.throttled(hop.shown)
                if is_last:
                    return response
            await asyncio.sleep(backoff)
            attempt += 1

    async def _exchange(self, hop: Hop, target: Path | None, pace: Pace, backoff: float) -> Response:
        settings, request = self.settings, hop.request
        is_page = request.kind == "page"
        api_delay = settings.api_delay_seconds if request.delay_seconds is None else request.delay_seconds
        delay = max(settings.page_delay_seconds, pace.crawl_delay) if is_page else api_delay
        async with pace.turn(delay, settings.max_wait.total_seconds(), hop.shown), self._slots:
            if request.delay_seconds:
                pace.pause(request.delay_seconds)  # Unlike a turn, a pause outlasts this client.
            with explained(hop):
                async with (
                    asyncio.timeout(settings.timeout_seconds) as deadline,
                    self._transport.session_for(hop.url).request(
                        request.method,
                        hop.url,
                        data=request.data,
                        headers=hop.headers(),
                        allow_redirects=False,
                        trace_request_ctx={"pace": pace},
                    ) as answer,
                ):
                    pause = asked_pause(answer.status, answer.headers, datetime.now(UTC))
                    # An archive replays the headers that it once got, which say nothing of its own limits.
                    if (pause is not None or answer.status == 429) and "Memento-Datetime" not in answer.headers:
                        pace.pause(backoff if pause is None else pause)
                    payload = await (self._save(hop, answer, target, deadline) if target else self._read(answer))
        # The host's next request goes out first, so that it travels while this answer is unpacked and archived.
        await asyncio.sleep(0)
        return self._response(hop, answer, payload, is_kept=request.method == "GET" and target is None)

    async def _read(self, answer: aiohttp.ClientResponse) -> bytes:
        chunks, size = [], 0
        async for chunk in answer.content.iter_any():
            chunks.append(chunk)
            size += len(chunk)
            if max(size, answer.content_length or 0) > self.settings.max_body_bytes:
                raise BodyTooLargeError(self.settings.max_body_bytes)
        return b"".join(chunks)

    async def _save(self, hop: Hop, answer: aiohttp.ClientResponse, target: Path, deadline: asyncio.Timeout) -> bytes:
        if 200 <= answer.status < 300:
            with replacing(target) as draft, draft.open("wb") as file:
                async for chunk in answer.content.iter_any():
                    file.write(chunk)
                    if max(file.tell(), answer.content_length or 0) > self.settings.max_download_mb * 1e6:
                        raise RefusedError(hop.shown, "the file is larger than net.max_download_mb")
                    deadline.reschedule(asyncio.get_running_loop().time() + self.settings.timeout_seconds)
            return b""
        return await self._read(answer)

    def _response(self, hop: Hop, answer: aiohttp.ClientResponse, payload: bytes, is_kept: bool) -> Response:
        is_page = hop.request.kind == "page"
        with explained(hop):
            body = decompressed(payload, answer.headers.get("Content-Encoding", ""), self.settings.max_body_bytes)
            links = {} if is_page else {str(rel): str(link["url"]) for rel, link in answer.links.items()}
        response = Response(hop.shown, answer.status, answer.headers, body, datetime.now(UTC), links)
        capture = self._archive.keep(hop, answer, payload, response) if is_kept else None
        # What a GET answers goes on to a table. Only the answer to signing in has a token that its caller needs.
        return replace(response, capture=capture, body=hop.secrets.body(body) if is_kept else body)

    async def _fetch_robots(self, url: str) -> Response:
        return await self._follow(Request(url, kind="page"), obeys_robots=False)

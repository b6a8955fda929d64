"""The paging loop. It performs a source's requests and hands its pages over, until the walk or the budget ends."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from groundswell.lake import Lake
from groundswell.net import Client, FetchError, Request, StatusError
from groundswell.net.client import WORTH_RETRYING
from groundswell.net.errors import TransientError
from groundswell.sources.base import Audience, Consent, Download, Heard, Listen, Page, SourceError, Step, Steps

Result = TypeVar("Result")

# How long a stream may be silent: once it flows, and while the server still looks for the cursor's place.
QUIET_SECONDS, SEEKING_SECONDS = 3.0, 15.0
MOST_STEPS_TO_A_CURSOR = 10_000


@dataclass
class Budget:
    deadline: float
    """On the monotonic clock."""
    pages: int

    @property
    def is_spent(self) -> bool:
        return self.pages <= 0 or time.monotonic() >= self.deadline


@dataclass(frozen=True)
class Paginator:
    client: Client
    lake: Lake
    name: str
    consents: Callable[[Consent], Awaitable[dict[str, Audience | None]]] | None = None

    async def walk(self, steps: Steps, keep: Callable[[Page], Awaitable[None]], budget: Budget) -> bool:
        """True if the steps ended by themselves. The budget ends a walk only at a cursor, so each makes progress."""
        passed: set[str] = set()
        answer, n_steps = None, 0
        with ExitStack() as downloads:
            # In a thread, because a source may parse for seconds while other sources' requests are in flight.
            while step := await asyncio.to_thread(_next, steps, answer):
                answer, n_steps = None, n_steps + 1
                if n_steps > MOST_STEPS_TO_A_CURSOR:
                    raise SourceError("The source makes request after request without getting anywhere.")
                if not isinstance(step, Page):
                    try:
                        answer = await self._perform(step, downloads)
                    except FetchError as error:
                        answer = error
                    continue
                await keep(step)
                if step.cursor is not None:
                    if (position := json.dumps(step.cursor, sort_keys=True)) in passed:
                        raise SourceError("The service's paging goes round in a circle.")
                    passed.add(position)
                    budget.pages, n_steps = budget.pages - 1, 0
                    if budget.is_spent:
                        return False
        return True

    async def _perform(self, step: Request | Listen | Download | Consent, downloads: ExitStack) -> object:
        if isinstance(step, Consent):
            return await self.consents(step) if self.consents else {}
        if isinstance(step, Request):
            return await self.client.fetch(replace(step, source=self.name))
        if isinstance(step, Listen):
            return await self._listen(step)
        downloads.close()
        target = Path(downloads.enter_context(self.lake.staging(is_local=True)), "download")
        (await self.client.download(step.request, target)).raise_for_status()
        return target

    async def _listen(self, step: Listen) -> Heard:
        settings, attempt = self.client.settings, 0
        while True:
            messages: list[bytes] = []
            try:
                return await self._hear(step, messages)
            except FetchError as error:
                # The first message repeats the last of the page before, so it alone is no progress.
                if len(messages) > 1:
                    return Heard(messages, has_stopped=False)
                is_passing = (
                    error.status in WORTH_RETRYING
                    if isinstance(error, StatusError)
                    else isinstance(error, TransientError)
                )
                if not is_passing or attempt == settings.retries:
                    raise
            await asyncio.sleep(settings.backoff_seconds * 2**attempt)
            attempt += 1

    async def _hear(self, step: Listen, messages: list[bytes]) -> Heard:
        async with self.client.websocket(step.request) as socket:
            if step.greeting:
                await socket.send(step.greeting)
            nudge = step.nudge
            while len(messages) < step.limit and not (messages and step.is_enough(messages[-1])):
                try:
                    message = await socket.receive(QUIET_SECONDS if len(messages) > 1 else SEEKING_SECONDS)
                except TimeoutError:
                    if not nudge:
                        return Heard(messages, has_stopped=True)
                    await socket.send(nudge)
                    nudge = None
                    continue
                if message is None:
                    # A server also closes when it restarts, so only a connection with nothing new is the end.
                    return Heard(messages, has_stopped=len(messages) <= 1)
                messages.append(message)
        return Heard(messages, has_stopped=False)


def run(work: Coroutine[Any, Any, Result]) -> Result:
    """Like asyncio.run, but also inside a notebook, whose thread has a loop already."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def _next(steps: Steps, answer: Any) -> Step | None:
    try:
        return steps.throw(answer) if isinstance(answer, FetchError) else steps.send(answer)
    except StopIteration:
        return None

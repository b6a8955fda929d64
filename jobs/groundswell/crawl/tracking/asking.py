"""Puts questions about authors to the services, side by side, and commits the answers every few seconds."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from groundswell.config import Settings
from groundswell.crawl.catalog import source_of
from groundswell.crawl.lookups import Answer, Session
from groundswell.crawl.loop import Paginator, run
from groundswell.crawl.polling import LONGEST_THROTTLE
from groundswell.crawl.tracking.quota import MeteredClient, Quota, QuotaSpentError
from groundswell.crawl.tracking.records import Findings
from groundswell.crawl.tracking.summary import FetchCounts
from groundswell.errors import SettingsError
from groundswell.lake import Lake, gates
from groundswell.net import FetchError, StatusError, ThrottledError
from groundswell.sources.base import SourceError
from groundswell.sources.records.harvest import MALFORMED
from groundswell.stages.collections.method.opening import Row

SECONDS_A_COMMIT = 15
SMALLEST_PAGE = 20
RETRY_AFTER = timedelta(minutes=15)
LONG_QUESTION = 20
# How services answer about an account that is deleted, suspended or private. A run of them is the service's doing.
REFUSALS, MOST_REFUSALS_IN_A_ROW = (400, 403, 404, 410), 10
# Posts reach a server late, so each read repeats this much of the last.
OVERLAP = timedelta(minutes=30)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    service: str
    source: str
    author: str
    kind: str
    posts_from: datetime
    last: Row
    """Its row in `author_lookups`, with nulls if it is new."""

    @property
    def reaches_back(self) -> bool:
        """It asks for posts from before those that were read."""
        read_from = self.last["read_from"]
        return self.kind == "history" and (read_from is None or self.posts_from < read_from)


def ask(settings: Settings, lake: Lake, questions: Iterable[Question], via: str, quota: Quota) -> FetchCounts:
    """Each service takes its questions in the order given. One that fails is in `errors`, and stops no other."""
    queues, counts = defaultdict(list), FetchCounts()
    for question in questions:
        queues[question.service].append(question)

    async def serve(name: str, writing: asyncio.Lock) -> None:
        options = settings.crawl.sources[name]
        client, source = MeteredClient(settings.net, lake, quota), source_of(options)
        async with client, Session.open(Paginator(client, lake, name), source, writing) as session:
            await _AuthorFetcher(settings, session, client, via, quota, counts, writing).run(queues[name])

    async def serve_all() -> None:
        writing = asyncio.Lock()
        await asyncio.gather(*(serve(name, writing) for name in queues))

    if queues:
        gates.warm_up()
        run(serve_all())
    counts.n_requests = quota.spent
    return counts


@dataclass
class _AuthorFetcher:
    settings: Settings
    session: Session
    client: MeteredClient
    via: str
    quota: Quota
    counts: FetchCounts
    writing: asyncio.Lock

    def __post_init__(self) -> None:
        self._findings, self._committed_at = Findings(), time.monotonic()
        self._answered: set[str] = set()
        self._gone: set[str] = set()
        self._n_refusals = 0

    async def run(self, questions: list[Question]) -> None:
        for question in questions:
            if question.author not in self._gone and not await self._put(question):
                self.counts.is_behind = True
                break
            if time.monotonic() - self._committed_at >= SECONDS_A_COMMIT:
                await self._commit()
        await self._commit()
        self.counts.n_authors += len(self._answered)

    async def _put(self, question: Question) -> bool:
        """False if the service is to be asked no more in this round."""
        now, n_before = datetime.now(UTC), self.client.n_requests
        try:
            self._take(question, await self._answer(question), now)
        except QuotaSpentError:
            # A question that takes a whole round would otherwise hold up the others for ever.
            if n_before == 0 and self.client.n_requests >= min(self.quota.requests, LONG_QUESTION):
                self._fail(question, now, "it needs more requests than one crawl has", self.settings.tracking.refresh)
            return False
        except ThrottledError as error:
            self._note(
                question, now, "throttled", error=error.reason, not_before=min(error.until, now + LONGEST_THROTTLE)
            )
            return False
        except (FetchError, SourceError, SettingsError, *MALFORMED) as error:
            return self._survives(question, error, now)
        self._n_refusals = 0
        return True

    async def _answer(self, question: Question) -> Answer:
        session, settings, last = self.session, self.settings.tracking, question.last
        if question.kind != "history":
            steps = getattr(session.source, question.kind)(question.author)
            return await session.ask(steps, self.via, settings.max_follows, _pages(settings.max_follows))
        if last["handle"]:
            session.source.author_handles.setdefault(question.author, last["handle"])
        since = question.posts_from if question.reaches_back else max(question.posts_from, last["read_until"] - OVERLAP)
        return await session.history(question.author, self.via, settings.max_posts, _pages(settings.max_posts), since)

    def _take(self, question: Question, answer: Answer, now: datetime) -> None:
        findings, who = self._findings, (question.source, question.author)
        self._answered.add(question.author)
        self._gone |= answer.gone_authors
        gone = [(question.source, author) for author in answer.gone_authors]
        findings.gone += gone
        findings.hiding += gone + [who] * answer.is_hidden
        if question.kind != "history":
            findings.add_list(*who, question.kind, list(answer.accounts), now)
            findings.whole_lists[question.kind] += [who] * answer.is_whole
        self.counts.found[question.kind] += answer.size
        read_from = question.posts_from if question.reaches_back else question.last["read_from"]
        outcome = "hidden" if answer.is_hidden else "done"
        self._note(question, now, outcome, n_found=answer.size, read_from=read_from, read_until=now)

    def _survives(self, question: Question, error: Exception, now: datetime) -> bool:
        """A reason leaves out the address, which names the author."""
        reason = error.reason if isinstance(error, FetchError) else str(error).rstrip(".")
        if isinstance(error, MALFORMED):
            reason = f"the answer is not what the service documents ({type(error).__name__})"
        is_refusal = isinstance(error, StatusError) and error.status in REFUSALS
        self._fail(question, now, reason, self.settings.tracking.refresh if is_refusal else RETRY_AFTER)
        log.debug("", exc_info=error)
        # Those who were refused before come due together.
        self._n_refusals += question.last["outcome"] != "failed"
        if is_refusal and self._n_refusals < MOST_REFUSALS_IN_A_ROW:
            return True
        self.counts.errors.append(f"authors at {question.service}: {reason}.")
        return False

    def _fail(self, question: Question, now: datetime, reason: str, rest: timedelta) -> None:
        self._note(question, now, "failed", error=reason, not_before=now + rest)

    def _note(self, question: Question, now: datetime, outcome: str, **details: object) -> None:
        row = {name: getattr(question, name) for name in ("service", "source", "author", "kind")}
        row |= {name: question.last[name] for name in ("read_from", "read_until")}
        handle = self.session.source.author_handles.get(question.author) if question.kind == "history" else None
        self._findings.lookups.append(row | {"tried_at": now, "outcome": outcome, "handle": handle} | details)

    async def _commit(self) -> None:
        """Posts first, so that no lookup is marked done before what it found is stored."""
        findings, self._findings = self._findings, Findings()
        await self.session.writer.commit()
        async with self.writing:
            await asyncio.to_thread(findings.commit, self.session.paginator.lake)
        self._committed_at = time.monotonic()


def _pages(limit: int) -> int:
    """Pages may hold nothing that can be kept, so the limit alone would not end a walk."""
    return math.ceil(limit / SMALLEST_PAGE)

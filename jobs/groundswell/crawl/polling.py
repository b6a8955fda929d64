"""One poll of each source: its lanes, then its rechecks, then a row in `polls`."""

import asyncio
import logging
import math
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from groundswell.config import Settings
from groundswell.crawl import rechecks
from groundswell.crawl.batch_writer import BatchWriter, Lane
from groundswell.crawl.catalog import chosen, source_of
from groundswell.crawl.consents import Consents
from groundswell.crawl.locks import crawl_lease, lease_if_free
from groundswell.crawl.loop import Budget, Paginator, run
from groundswell.errors import GateError, GroundswellError
from groundswell.lake import Lake, gates
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.posts import AMBIENT
from groundswell.net import Client, ThrottledError
from groundswell.net.archive import api_folder
from groundswell.sources.base import Page, Source, SourceError
from groundswell.sources.health import allowed_lag
from groundswell.sources.records.harvest import Harvest
from groundswell.stages.stories.leads import source_ranks
from groundswell.times import EPOCH
from groundswell.warc.writer import OWN_FILES, is_older

LOG_KEPT_FOR, LONGEST_THROTTLE = timedelta(days=30), timedelta(days=1)
SUMMARY = ("state", "n_added", "n_edited", "n_deleted", "n_withheld")
log = logging.getLogger(__name__)


def crawl(settings: Settings, names: Iterable[str] | None = None) -> pl.DataFrame:
    """Polls the named sources, or all, side by side. Returns their rows of `polls`: a failure is a row, not an error.

    A source that another process is crawling is left to it, and has no row.
    """
    sources = list(chosen(settings, names))
    lake = Lake.open(settings, create=True)
    gates.warm_up()

    async def poll_all() -> list[pl.DataFrame]:
        writing = asyncio.Lock()
        async with Client(settings.net, lake) as client:
            return await asyncio.gather(
                *(_Poll(settings, Paginator(client, lake, name), writing).run() for name in sources)
            )

    return pl.concat(run(poll_all()))


def crawl_or_raise(settings: Settings, name: str) -> None:
    """For a scheduler's task. One dead feed among many is logged, and does not fail it."""
    for poll in crawl(settings, [name]).iter_rows(named=True):
        log.info("%s: %s, %d added, %d edited, %d deleted, %d withheld.", name, *(poll[key] for key in SUMMARY))
        if poll["state"] == "failed":
            raise SourceError(f"{name}: {poll['error']}")


class _Poll:
    def __init__(self, settings: Settings, paginator: Paginator, writing: asyncio.Lock) -> None:
        self._settings, self._paginator, self._writing = settings.crawl, paginator, writing
        self._lake, self._name = paginator.lake, paginator.name
        self._started_at = datetime.now(UTC)
        self._deadline = time.monotonic() + settings.crawl.max_time.total_seconds()
        self._errors: list[str] = []
        self._row: dict[str, Any] = {"started_at": self._started_at, "source": self._name, "state": "failed"}
        self._row["keep_responses_seconds"] = math.ceil(settings.crawl.keep_responses_for.total_seconds())

    async def run(self) -> pl.DataFrame:
        with lease_if_free(self._lake, crawl_lease(self._name)) as is_free:
            if not is_free:
                log.warning("%s: another process is crawling it.", self._name)
                return contract("polls").empty()
            await asyncio.to_thread(self._expire_responses)
            try:
                source = source_of(self._settings.sources[self._name])
                with closing(BatchWriter(self._paginator, source, self._writing, self._report)) as writer:
                    await self._poll(source, writer)
            except Exception as error:
                self._row["state"] = "failed"
                self._report(error)
            self._row["error"] = next(iter(self._errors), None)
            row = pl.DataFrame([self._row], contract("polls").polars_schema)
            row = row.with_columns(pl.col("^n_.*$").fill_null(0))
            try:
                async with self._writing:
                    await asyncio.to_thread(self._log, row)
            except GateError as error:
                # Raising would cancel the other sources' polls.
                return row.with_columns(state=pl.lit("failed"), error=pl.lit(self._report(error)))
            return row

    def _expire_responses(self) -> None:
        try:
            for path in api_folder(self._lake, self._name).glob(OWN_FILES):
                if is_older(path, self._settings.keep_responses_for, self._started_at):
                    path.unlink(missing_ok=True)
        except OSError as error:
            self._report(error)

    async def _poll(self, source: Source[Any], writer: BatchWriter) -> None:
        slots = asyncio.Semaphore(source.parallel_lanes)
        lanes = await asyncio.to_thread(lambda: most_urgent_first(writer.load_lanes(), self._lake, self._started_at))
        consents = Consents(self._paginator, source, writer, self._deadline, self._report)
        self._paginator = replace(self._paginator, consents=consents.answer)
        try:
            async with consents.reading():
                are_current = await asyncio.gather(*(self._poll_lane(source, writer, lane, slots) for lane in lanes))
                await writer.commit()
            n_failed = sum(lane.error is not None for lane in writer.lanes.values())
            has_failed = 2 * n_failed >= len(lanes)
            if source.recheck_size and not has_failed:
                await self._recheck(source, writer)
        finally:
            median = sorted(writer.lanes.values(), key=_reach)[(len(lanes) - 1) // 2]
            self._row |= {**writer.counts, "complete_until": median.complete_until}
        # The source's lag is its median lane's, which would hide one that stands still.
        late = _reach(median) - allowed_lag(self._settings, self._name).total_seconds()
        for lane in lanes:
            if lane == writer.lanes[lane.lane] and not lane.error and _reach(lane) < late:
                self._report(SourceError(f"{lane.lane} makes no progress."))
        is_current = all(are_current) and consents.is_current
        self._row["state"] = (
            "failed" if has_failed else "degraded" if self._errors else "ok" if is_current else "behind"
        )

    async def _poll_lane(self, source: Source[Any], writer: BatchWriter, lane: Lane, slots: asyncio.Semaphore) -> bool:
        """True if the lane has caught up."""
        start = lane.cursor

        async def keep(page: Page) -> None:
            nonlocal lane
            lane = lane.after(page, await writer.add(page, AMBIENT))
            writer.move(lane)
            await writer.commit_if_due()

        is_current = False
        async with slots:
            try:
                if lane.not_before and lane.not_before > self._started_at:
                    raise ThrottledError(lane.lane, lane.not_before)
                lane, now = replace(lane, not_before=None, error=None), datetime.now(UTC)
                budget = Budget(self._deadline, self._settings.max_pages)
                steps = writer.guard.scrubbing(source.poll(lane.lane, start, now))
                is_current = await self._paginator.walk(steps, keep, budget)
                is_current |= _reach(lane) >= now.timestamp()
            except ThrottledError as error:
                # Spending the allowance on a backlog is no fault. Getting nothing for it is.
                message = self._report(error) if lane.cursor == start else None
                lane = replace(lane, not_before=min(error.until, self._started_at + LONGEST_THROTTLE), error=message)
            except Exception as error:
                lane = replace(lane, error=self._report(error))
        writer.move(lane)
        return is_current

    async def _recheck(self, source: Source[Any], writer: BatchWriter) -> None:
        scope, size, most = source.recheck_scope(), source.recheck_size, self._settings.recheck_pages
        batches = await asyncio.to_thread(
            list, rechecks.due(self._lake, self._name, scope, self._started_at, size, most)
        )
        checked, gone = [contract("rechecks").empty()], [contract("rechecks").empty()]
        try:
            for batch in batches:
                if (
                    time.monotonic() >= self._deadline
                    or (missing := await self._ask_again(source, writer, batch)) is None
                ):
                    break
                checked.append(batch)
                gone.append(missing)
        except ThrottledError:
            pass  # The rest are the most overdue at the next poll.
        except Exception as error:
            self._report(error)
        await writer.commit()
        oldest = self._started_at - self._settings.recheck_for
        async with self._writing:
            await asyncio.to_thread(
                rechecks.settle, self._lake, self._name, pl.concat(checked), pl.concat(gone), oldest
            )

    async def _ask_again(self, source: Source[Any], writer: BatchWriter, batch: pl.DataFrame) -> pl.DataFrame | None:
        """The rows whose posts no longer exist, or None if the service cannot tell."""
        answers: list[Harvest] = []

        async def keep(page: Page) -> None:
            answers.append(await writer.add(page, batch["via"][0], is_recheck=True))

        steps = writer.guard.scrubbing(source.recheck(batch["handle"].to_list()))
        await self._paginator.walk(steps, keep, Budget(math.inf, sys.maxsize))
        if not answers:
            return None
        answer = Harvest.joined(answers)
        # A record that cannot be read may be the one that seems to be missing, and a deletion is for good.
        if answer.rejects.height:
            return batch.clear()
        missing = batch.filter(~pl.col("post_id").is_in(answer.posts["id"].implode()))
        await writer.add(Page(removals=Harvest(deleted=missing.select(source="post_source", id="post_id"))), AMBIENT)
        return missing

    def _report(self, error: Exception) -> str:
        is_expected = isinstance(error, GroundswellError | OSError)
        message = str(error) if is_expected else f"The source cannot use the service's answer: {error!r:.200}"
        if message not in self._errors:
            self._errors.append(message)
            log.warning("%s: %s", self._name, message)
            log.debug("", exc_info=error)
        return message

    def _log(self, row: pl.DataFrame) -> None:
        table = StoreTable(self._lake, "polls")
        earlier = table.scan().filter(source=self._name).sort("started_at").collect()
        # Writing the last row again merges its file with the new one, so the table stays a few files.
        table.upsert(pl.concat([earlier.tail(1), row]))
        if earlier.height and earlier["started_at"][0] < self._started_at - LOG_KEPT_FOR - timedelta(days=1):
            table.delete(earlier.filter(pl.col("started_at") < self._started_at - LOG_KEPT_FOR))


def _reach(lane: Lane) -> float:
    return lane.complete_until.timestamp() if lane.complete_until else 0


def most_urgent_first(lanes: list[Lane], lake: Lake, now: datetime) -> list[Lane]:
    """By how far each is behind, times its outlet's score against the mean. Leaders go first, and no lane starves."""
    ranks = source_ranks(lake)
    weights = dict(zip(ranks["source"], ranks["score"] * ranks.height, strict=True))
    return sorted(
        lanes, key=lambda lane: ((lane.complete_until or EPOCH) - now).total_seconds() * weights.get(lane.outlet, 1.0)
    )

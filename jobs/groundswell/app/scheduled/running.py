"""Runs stages in a task, on the engine that their work is worth."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

from groundswell.config import Settings
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.batches import n_rows_in
from groundswell.runtime.engines import Engine, open_engine
from groundswell.runtime.stage import Work
from groundswell.stages import pipeline
from groundswell.stages.registry import stage
from groundswell.times import Period

log = logging.getLogger(__name__)


def run_stages(request: pipeline.Request) -> list[str]:
    """Returns what each did."""
    said: list[str] = []

    def say(summary: str) -> None:
        log.info("%s", summary)
        said.append(summary)

    def choose_engine(name: str, stream: Stream, period: Period) -> Engine:
        # A plan may read a lost file, so the size of a repair is not known.
        if any(stage(name).losses(stream)):
            return _scheduled_engine(stream)
        return engine_for_pending(name, stream, period)

    pipeline.run(request, say=say, choose_engine=choose_engine)
    return said


def advance(name: str, stream: Stream, period: Period) -> str:
    return pipeline.advance(name, stream, period, _scheduled_engine(stream), engine_for_pending)


def repair(stream: Stream, names: Sequence[str]) -> list[str]:
    """It comes before the choice of an engine, since even a plan may read a lost file."""
    return pipeline.repair(stream, _scheduled_engine(stream), names)


def _scheduled_engine(stream: Stream) -> Engine:
    return open_engine(stream.settings.schedule.engine, stream.settings)


def engine_for_pending(name: str, stream: Stream, period: Period) -> Engine:
    if stream.settings.schedule.engine == "local":
        return _scheduled_engine(stream)
    own = stage(name)
    plan = own.plan(stream, period)
    return engine_for(max(_n_rows(name, stream, own.work(plan)), own.n_rows_read(plan)), stream.settings)


def engine_for(n_rows: float, settings: Settings) -> Engine:
    """A worker is done with little work before a Spark session has started."""
    return open_engine(settings.schedule.engine if n_rows > settings.schedule.local_up_to else "local", settings)


def _n_rows(name: str, stream: Stream, work: Sequence[Work]) -> int:
    """The work's posts. Where it does not count them, the rows of the largest table that it may read on its days.

    Several tables have a row for each post, so their sum would count a post several times.
    """
    periods = {Period(each.start, each.end) for each in work if each.n_posts is None}
    tables = [ResultTable(stream.lake, table) for need in stage(name).needs for table in stage(need).tables]
    inputs = [{path for period in periods for path in table.files(period)} for table in tables]
    if periods and getattr(stage(name), "reads_posts", True):
        posts = StoreTable(stream.posts_lake, "posts").files()
        inputs.append({path for path in posts if any(period.touches(day_of(path)) for period in periods)})
    return sum(each.n_posts or 0 for each in work) + max(map(_n_rows_in, inputs), default=0)


def _n_rows_in(files: Iterable[LakePath]) -> int:
    n_rows = 0
    for path in files:
        with suppress(FileNotFoundError):
            n_rows += n_rows_in(path)
    return n_rows

"""The topic DAGs' tasks. Each is a process of its own, so they pass on a run's id and meet in its staging folder."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl
from pydantic import BaseModel

from groundswell.app.scheduled.running import engine_for
from groundswell.config import Settings, load_settings
from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.files import discard
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.stages.pipeline import Request
from groundswell.stages.topics.holding import describe_held, held_windows, raise_if_held
from groundswell.stages.topics.plan import Plan
from groundswell.stages.topics.stage import STAGE as TOPICS
from groundswell.stages.topics.staged import Staged
from groundswell.text.counts import counted
from groundswell.times import Period

# To gate and publish so many pairs takes about as long as to count one post.
PAIRS_A_POST = 40
RANGES_LOGGED = 20
RUN_FILE = "run.json"
log = logging.getLogger(__name__)


class Run(BaseModel):
    stream: str
    period: Period


def compute_hour(start: datetime | None, end: datetime | None) -> str:
    """Also revises the windows up to `schedule.lateness` before. A run with no interval takes the last full hour."""
    if not (start and end):
        end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        start = end - timedelta(hours=1)
    stream, period = Stream.open(load_settings()), Period.of(start, end)
    _prepare(stream)
    return _compute(stream, period, TOPICS.plan_with_late(stream, period, stream.settings.schedule.lateness))


def compute_request(request: Request) -> str:
    stream = request.for_stage(TOPICS.name, request.stream())
    _prepare(stream)
    return _compute(stream, request.period, TOPICS.plan_to_run(stream, request.period))


def gate_topics(run_id: str) -> None:
    settings, _, staged = _staged(run_id)
    try:
        TOPICS.gate(staged, _engine_for(staged, settings))
    except GateError:
        discard(staged.folder)
        raise


def publish_topics(run_id: str) -> dict[str, int]:
    """Fails, once the rest is published, if a window is held in the run's own range or for the first time."""
    settings, period, staged = _staged(run_id)
    held_before = held_windows(staged.lake)["window_start"]
    result = TOPICS.publish(staged, _engine_for(staged, settings))
    discard(staged.folder)
    log.info("Topics: %s", result.summary)

    stream, windows, start = Stream.as_pinned(settings), result.rows, pl.col("window_start")
    if (held := held_windows(stream.lake)).height:
        log.warning(describe_held(stream, held))
    newly_held = windows.filter("is_held", ~start.is_in(held_before.implode()))
    if own := [*newly_held["window_start"], *held.filter(period.holds(start))["window_start"]]:
        raise_if_held(stream, Period(min(own), max(own) + stream.settings.topics.stride))
    windows = windows.filter(gate="passed")
    return {"n_windows": windows.height, **windows.select("n_posts", "n_pairs", "n_topics").sum().row(0, named=True)}


def _prepare(stream: Stream) -> None:
    if remarks := TOPICS.prepare(stream):
        log.warning("Topics: %s", remarks.strip())


def _compute(stream: Stream, period: Period, plan: Plan) -> str:
    work = TOPICS.work(plan)
    for each in work[:RANGES_LOGGED]:
        log.info("Topics from %s to %s, %s posts: %s.", each.start, each.end, each.n_posts, each.reason)
    log.info("Topics: %s to compute.", counted(plan.pending.height, "window"))
    folder = stream.lake.new_staging()
    try:
        TOPICS.compute(plan, engine_for(sum(each.n_posts or 0 for each in work), stream.settings), folder)
        (folder / RUN_FILE).write_bytes(Run(stream=stream.lake.stream, period=period).model_dump_json().encode())
    except BaseException:
        discard(folder)
        raise
    return folder.name


def _staged(run_id: str) -> tuple[Settings, Period, Staged]:
    """The settings name the stream that the run publishes in."""
    folder = Lake.open(load_settings()).root / "staging" / run_id
    try:
        run = Run.model_validate_json((folder / RUN_FILE).read_bytes())
    except FileNotFoundError:
        raise GateError(f"Run {run_id} is no longer staged. Clear the task `compute`, with those after it.") from None
    settings = load_settings(overrides={"stream": run.stream})
    return settings, run.period, TOPICS.staged(Lake.open(settings), folder)


def _engine_for(staged: Staged, settings: Settings) -> Engine:
    return engine_for(int(staged.ledger["n_pairs"].sum()) // PAIRS_A_POST, settings)

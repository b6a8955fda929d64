"""The topic DAGs' tasks. Each is a process of its own, so they pass on a run's id and meet in its staging folder."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl
from pydantic import TypeAdapter

from groundswell.config import Settings, load_settings
from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.files import discard
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine, open_engine
from groundswell.stages.topics.compute import compute
from groundswell.stages.topics.holding import describe_held, held_windows, raise_if_held
from groundswell.stages.topics.plan import plan_topics
from groundswell.stages.topics.publish import gate_staged, publish
from groundswell.stages.topics.staged import Staged
from groundswell.times import Period, TimeLike

# Results are far smaller than posts. Up to this size, a worker is done with them before a Spark session has started.
LOCAL_RESULT_ROWS = 20_000_000
PERIOD_FILE = "period.json"
log = logging.getLogger(__name__)


def compute_hour(start: datetime | None, end: datetime | None) -> str:
    """Also revises the windows up to `schedule.lateness` before. A run with no interval takes the last full hour."""
    if not (start and end):
        end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        start = end - timedelta(hours=1)
    settings = load_settings()
    return _compute(settings, Period.of(start, end), settings.schedule.lateness)


def compute_range(start: TimeLike, end: TimeLike) -> str:
    return _compute(load_settings(), Period.of(start or None, end or None), None)


def gate_topics(run_id: str) -> None:
    settings = load_settings()
    staged = _staged(settings, run_id)
    try:
        gate_staged(staged, _engine_for(staged, settings))
    except GateError:
        discard(staged.folder)
        raise


def publish_topics(run_id: str) -> dict[str, int]:
    """Fails, once the rest is published, if a window is held in the run's own range or for the first time."""
    settings = load_settings()
    staged = _staged(settings, run_id)
    period = TypeAdapter(Period).validate_json((staged.folder / PERIOD_FILE).read_bytes())
    held_before = held_windows(staged.lake)["window_start"]
    windows = publish(staged, _engine_for(staged, settings))
    discard(staged.folder)

    stream, start = Stream.as_pinned(settings), pl.col("window_start")
    if (held := held_windows(stream.lake)).height:
        log.warning(describe_held(stream, held))
    newly_held = windows.filter("is_held", ~start.is_in(held_before.implode()))
    if own := [*newly_held["window_start"], *held.filter(period.holds(start))["window_start"]]:
        raise_if_held(stream, Period(min(own), max(own) + stream.settings.topics.stride))
    windows = windows.filter(gate="passed")
    return {"n_windows": windows.height, **windows.select("n_posts", "n_pairs", "n_topics").sum().row(0, named=True)}


def _compute(settings: Settings, period: Period, lateness: timedelta | None) -> str:
    stream = Stream.open(settings)
    plan, folder = plan_topics(stream, period, lateness), stream.lake.new_staging()
    try:
        compute(plan, open_engine(settings.schedule.engine, settings), folder)
        (folder / PERIOD_FILE).write_bytes(TypeAdapter(Period).dump_json(period))
    except BaseException:
        discard(folder)
        raise
    return folder.name


def _staged(settings: Settings, run_id: str) -> Staged:
    lake = Lake.open(settings)
    return Staged.load(lake, lake.root / "staging" / run_id)


def _engine_for(staged: Staged, settings: Settings) -> Engine:
    is_large = staged.ledger["n_pairs"].sum() > LOCAL_RESULT_ROWS
    return open_engine(settings.schedule.engine if is_large else "local", settings)

"""A stream's state in Prometheus's text format. All are gauges, read from the lake."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import polars as pl
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from groundswell.config import Settings
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.findings.outcomes import IS_LEADING, read_outcomes
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.files import write_whole
from groundswell.lake.query.tables import open_for_reading, read_table
from groundswell.lake.streams import Stream
from groundswell.lake.timings import last_runs
from groundswell.paths import LakePath
from groundswell.sources.health import status
from groundswell.stages.topics.holding import held_windows
from groundswell.times import midnight

MEANINGS = {
    "metrics_timestamp_seconds": "When these metrics were read from the lake.",
    "run_timestamp_seconds": "When the stage's last run ended.",
    "run_duration_seconds": "How long the stage's last run took.",
    "run_success": "Whether the stage's last run succeeded, and none of its windows is held.",
    "windows": "The stage's windows in the ledger, by state.",
    "held_windows": "Failed windows that wait for a release from a volume check.",
    "newest_window_timestamp_seconds": "The start of the newest window that passed the stage's gate.",
    "day_posts": "Posts in the stage's windows of the last 24 hours.",
    "day_shed_posts": "Posts that the stories stage dropped or hurried in the last 24 hours.",
    "source_up": "Whether the source is delivering.",
    "source_lag_seconds": "How far behind the present the source's complete data ends.",
    "source_day_posts": "New posts from the source in the last 24 hours.",
    "source_day_errors": "Polls of the source with an error in the last 24 hours.",
    "open_events": "Events that are rising or fading, and have or have earned a collection.",
    "other_open_events": "Events that are rising or fading, and are near misses or not news.",
    "open_collections": "Open collections.",
    "export_night_timestamp_seconds": "The date of the newest exported night.",
}
Sample = tuple[str, dict[str, str], float | datetime | None]


def metrics(settings: Settings) -> bytes:
    lake, now = open_for_reading(settings), datetime.now(UTC)
    registry, gauges = CollectorRegistry(), dict[str, Gauge]()
    for name, labels, value in (
        *_stages(lake, now),
        *_sources(settings, now),
        *_results(Stream.as_pinned(settings), now),
    ):
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(name, MEANINGS[name], ["stream", *labels], "groundswell", registry=registry)
            number = value.timestamp() if isinstance(value, datetime) else value
            gauges[name].labels(stream=lake.stream, **labels).set(number)
    return generate_latest(registry)


def write_metrics(settings: Settings, target: LakePath | None = None) -> LakePath:
    target, text = target or Lake.open(settings).folder("monitoring") / "metrics.prom", metrics(settings)
    write_whole(target, text)
    return target


def _stages(lake: Lake, now: datetime) -> Iterator[Sample]:
    n_held = held_windows(lake).height
    yield "held_windows", {}, n_held
    for stage, run in last_runs(lake).items():
        yield "run_timestamp_seconds", {"stage": stage}, run["finished"]
        yield "run_duration_seconds", {"stage": stage}, run["seconds"]
        yield "run_success", {"stage": stage}, run["succeeded"] and not (stage == "topics" and n_held)
    for (stage,), rows in read_table(lake, "ledger").group_by("stage", maintain_order=True):
        of_stage, day = (
            {"stage": str(stage)},
            rows.filter(pl.col("window_start").is_between(now - timedelta(days=1), now)),
        )
        for state in contract("ledger").columns["state"].values or ():
            yield "windows", of_stage | {"state": state}, rows.filter(state=state).height
        # One post from the future must not make a stage that has stopped look current.
        passed = rows.filter(pl.col("window_start") <= now, gate="passed")
        yield "newest_window_timestamp_seconds", of_stage, max(passed["window_start"], default=None)
        if rows["n_posts"].count():
            yield "day_posts", of_stage, float(day["n_posts"].sum())
        if stage == "stories":
            yield "day_shed_posts", {}, float(day["n_dropped"].sum()) + float(day["n_hurried"].sum())


def _sources(settings: Settings, now: datetime) -> Iterator[Sample]:
    for row in status(settings, now).iter_rows(named=True):
        of_source = {"source": row["source"]}
        yield "source_up", of_source, row["state"] in ("ok", "behind", "degraded")
        yield "source_lag_seconds", of_source, row["lag_minutes"] and 60 * row["lag_minutes"]
        yield "source_day_posts", of_source, row["posts_24h"]
        yield "source_day_errors", of_source, row["errors_24h"]


def _results(stream: Stream, now: datetime) -> Iterator[Sample]:
    lake, going_on = stream.lake, read_outcomes(stream).filter(pl.col("state") != "over")
    yield "open_events", {}, going_on.filter(IS_LEADING).height
    yield "other_open_events", {}, going_on.filter(~IS_LEADING).height
    yield "open_collections", {}, read_table(lake, "collections").filter(state="open").height
    yield "export_night_timestamp_seconds", {}, max(map(midnight, ExportStore(lake).matrices()), default=None)
    yield "metrics_timestamp_seconds", {}, now

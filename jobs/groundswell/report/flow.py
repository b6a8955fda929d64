"""Writes the report, part by part. Pages that lead to others come last, so no link is ahead of its page."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from groundswell.config import Settings
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.report.comparison import write_comparison
from groundswell.report.data_docs import write_data_docs
from groundswell.report.health import read_health
from groundswell.report.inputs import Inputs, Row
from groundswell.report.rendering import Renderer, assets
from groundswell.report.search import write_search
from groundswell.report.site import Site
from groundswell.report.subject_pages import event_sizes, first_report, write_subjects
from groundswell.report.subjects import Subject, read_subjects
from groundswell.report.timeline import write_timeline
from groundswell.report.topics import beyond_chance, strongest, write_days
from groundswell.report.windows import COMPUTED, Window, read_windows
from groundswell.text.counts import counted
from groundswell.times import DAY, EPOCH

# The rest of those listed show only when they match an interest.
FRONT_EVENTS, LISTED_EVENTS = 6, 50


@dataclass(frozen=True)
class Report:
    index: LakePath
    """The front page."""
    n_files: int
    n_written: int
    n_removed: int

    def describe(self) -> str:
        if not (self.n_written or self.n_removed):
            return "The report is up to date."
        removed = f", and removed {self.n_removed:,}" * bool(self.n_removed)
        return f"Wrote {self.n_written:,} of the report's {counted(self.n_files, 'file')}{removed}."


def write_report(settings: Settings, *, rebuild: bool = False) -> Report:
    """Brings the stream's report up to date with its tables. With `rebuild`, no page is taken on trust."""
    open_for_reading(settings)
    stream = Stream.as_pinned(settings)
    renderer = Renderer(stream)
    with stream.lake.lease("report"):
        inputs = Inputs(stream, renderer.revision)
        site = Site(inputs, renderer.revision, rebuild=rebuild)
        site.part("assets", assets)
        days, subjects, notable = read_windows(inputs), read_subjects(inputs), beyond_chance(inputs)
        version = write_days(site, inputs, days, notable)
        write_subjects(site, inputs, renderer, subjects)
        write_timeline(site, renderer, subjects, stream.settings.topics.window)
        write_comparison(site, inputs, renderer, subjects)
        write_search(site, inputs, renderer, subjects, list(days))
        write_data_docs(site, renderer, stream.lake)
        health = read_health(inputs, days)
        site.write_dated("health.html", renderer.text("health.html", health=health))
        front = _front(inputs, days, subjects, notable)
        site.write_dated("index.html", renderer.text("front.html", health=health, version=version, **front))
        site.finish(renderer.text("gone.html", root="../"))
    return Report(site.folder / "index.html", len(site.files), site.n_written, site.n_removed)


def _front(
    inputs: Inputs, days: dict[date, list[Window]], subjects: list[Subject], notable: pl.DataFrame
) -> dict[str, object]:
    """It opens at the latest window that has a topic beyond chance."""
    computed = [window for windows in days.values() for window in windows if window.state in COMPUTED]
    starts = set(notable["window_start"])
    latest = next(
        (window for window in reversed(computed) if window.start in starts), computed[-1] if computed else None
    )
    since = inputs.grid.step_at((computed[-1].start if computed else EPOCH) - DAY)
    recent = dict(event_sizes(inputs).filter(pl.col("step") > since).group_by("event_id").agg(pl.sum("len")).rows())
    events = sorted((each for each in subjects if each.event), key=lambda each: _precedence(each.own, recent))
    leading, others = ([each for each in events if each.is_leading == wanted] for wanted in (True, False))
    n_current = sum(each.own["event_id"] in recent for each in leading)
    return {
        "days": list(map(str, days)),
        "latest": latest,
        "strongest": strongest(inputs, notable, latest) if latest else [],
        "n_later": sum(window.step > latest.step for window in computed) if latest else 0,
        "leading": [
            (each, first_report(inputs, each.own) if place < FRONT_EVENTS else None)
            for place, each in enumerate(leading[:LISTED_EVENTS])
        ],
        "others": others[:LISTED_EVENTS],
        "recent": recent,
        "n_current": n_current,
        "n_shown": FRONT_EVENTS,
        "n_leading": len(leading),
        "n_others": len(others),
        "stride": int(inputs.grid.stride.total_seconds()),
    }


def _precedence(event: Row, recent: dict[str, int]) -> tuple[object, ...]:
    """Those with `recent` posts come first: news before the rest, and the most first. Then the others, by recency."""
    if event["event_id"] in recent:
        return 0, event["kind"] != "news", -recent[event["event_id"]], -event["n_posts"]
    return 1, EPOCH - event["last_seen"], -event["n_posts"]

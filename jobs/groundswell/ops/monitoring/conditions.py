"""Finds what is happening now that the operator has not been told of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from groundswell.curation.findings.outcomes import IS_LEADING, STANDING_ID, read_outcomes
from groundswell.curation.findings.stops import stops_outside_ledger
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.sources.health import status
from groundswell.stages.topics.holding import findings
from groundswell.times import DAY, Period

# The other stages have a ledger row for each day.
BY_WINDOW = ("topics", "stories", "events")
LEADING_TAGS = 5


@dataclass(frozen=True)
class Condition:
    kind: str
    subject: str
    since: datetime
    title: str
    detail: str
    tags: list[str] | None = None


def new_conditions(stream: Stream, raised: pl.DataFrame, now: datetime) -> list[Condition]:
    gates = [*_failed_stages(stream, now), *_failed_writes(stream, now)]
    lasting = [each for each in (*gates, *_silent_sources(stream, now)) if not _was_raised(each, raised)]
    return [*_new_events(stream, raised.filter(kind="event"), now), *lasting]


def _was_raised(condition: Condition, raised: pl.DataFrame) -> bool:
    """An alert from after the trouble began was about the same trouble."""
    same = raised.filter(kind=condition.kind, subject=condition.subject)
    if condition.kind == "gate":  # A held window must not hide a broken contract.
        same = same.filter(title=condition.title)
    return bool((same["raised_at"] >= condition.since).any())


def _new_events(stream: Stream, raised: pl.DataFrame, now: datetime) -> Iterator[Condition]:
    """Those that have just earned a collection, unless they were raised under another id."""
    settings, events = stream.settings, read_outcomes(stream)
    aliases = read_table(stream.lake, "event_aliases")
    known = raised["subject"].replace(aliases["old_id"], aliases["event_id"])
    told = events.filter(pl.col("event_id").is_in(known.implode())).select(event_id=STANDING_ID)
    is_recent = pl.col("earned_at").is_between(now - settings.alerts.max_age - settings.topics.window, now)
    fresh = events.filter(IS_LEADING, is_recent).join(told, on="event_id", how="anti", maintain_order="left")
    for event in fresh.iter_rows(named=True):
        place = f" near {event['epicentre']}" if event["epicentre"] else ""
        collection = f" Collection: {event['collection']}." if event["collection"] else ""
        detail = f"{event['n_posts']:,} posts{place} since {_time(event['onset'])}.{collection} Query: {event['query']}"
        title, tags = f"New event: {event['label']}", event["tags"][:LEADING_TAGS]
        yield Condition("event", event["event_id"], event["onset"], title, detail, tags)


def _failed_stages(stream: Stream, now: datetime) -> Iterator[Condition]:
    settings = stream.settings
    ledger = read_table(stream.lake, "ledger", Period(None, now))
    for (stage,), rows in ledger.sort("stage", "window_start").group_by("stage", maintain_order=True):
        length = settings.topics.window if stage in BY_WINDOW else DAY
        streaks = rows.with_columns(streak=pl.struct("gate", "is_held").rle_id()).filter(gate="failed")
        for failed in streaks.filter(pl.col("streak") == pl.col("streak").last().over("is_held")).partition_by(
            "streak"
        ):
            if failed["window_start"][-1] + length < now - settings.alerts.max_age:
                continue
            if failed["is_held"].any():
                yield _held_condition(str(stage), failed)
            else:
                yield _gate_condition(str(stage), failed["window_start"][0], failed["gate_report"][-1])


def _failed_writes(stream: Stream, now: datetime) -> Iterator[Condition]:
    for stop in stops_outside_ledger(stream.lake):
        if stop.times[-1] >= now - stream.settings.alerts.max_age:
            yield replace(_gate_condition(stop.name, stop.times[0], stop.report), title=stop.title)


def _gate_condition(stage: str, since: datetime, report: str | None) -> Condition:
    # The failing rows may quote posts, so they stay in the lake.
    detail = f"Nothing new is published from {_time(since)} on, and earlier results stand. Report: {report}"
    return Condition("gate", stage, since, f"The gate stopped the {stage} stage", detail)


def _held_condition(stage: str, held: pl.DataFrame) -> Condition:
    detail = (
        f"{findings(held)[0]}. Other windows go on, and `groundswell release` lists all that are held. "
        f"Report: {held['gate_report'][0]}"
    )
    return Condition("gate", stage, held["window_start"][0], f"A volume check holds windows of {stage}", detail)


def _silent_sources(stream: Stream, now: datetime) -> Iterator[Condition]:
    since = now - stream.settings.alerts.silence
    recent = StoreTable(stream.lake, "polls").scan().filter(pl.col("started_at") > since, pl.col("n_added") > 0)
    is_catching_up = (pl.col("state") == "behind") & pl.col("source").is_in(recent.collect()["source"].implode())
    silent = status(stream.settings, now).filter(pl.col("silent_since") <= since, ~is_catching_up)
    for row in silent.iter_rows(named=True):
        detail = f"It has delivered nothing since {_time(row['silent_since'])}. {row['error'] or ''}".strip()
        yield Condition(
            "source", row["source"], row["silent_since"], f"Source {row['source']} is {row['state']}", detail
        )


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"

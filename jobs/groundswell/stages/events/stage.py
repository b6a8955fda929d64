"""The events stage in one go. Events are sequential, so it takes every window that has topics, whatever the period."""

import polars as pl

from groundswell.lake.gates import warm_up
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.events.checkpoints import Checkpoints
from groundswell.stages.events.plan import STAGE, plan_events
from groundswell.stages.events.publish import publish
from groundswell.stages.events.replay import Replay, replay
from groundswell.stages.events.tables import revised_tables
from groundswell.stages.topics.plan import plan_topics
from groundswell.text.counts import counted
from groundswell.times import Period


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    with stream.lake.lease(STAGE):
        plan = plan_events(stream)
        if plan.changed.is_empty() and not plan.starts_anew:
            return "Events: nothing to compute."
        warm_up()
        start = None if plan.first_changed is None else Checkpoints(stream.lake).latest(plan.first_changed)
        replayed = replay(stream, plan.timeline, plan.windows, start, engine)
        tables = revised_tables(stream, plan.timeline, replayed, engine)
        publish(stream, replayed, tables)
    return _summary(replayed, tables.rows["events"])


def pending(stream: Stream, period: Period) -> list[Work]:
    """Everything from the first window that has changed, or whose topics are about to."""
    plan = plan_events(stream)
    coming = plan_topics(stream, period).pending.filter(pl.col("state") != "open")
    changes = pl.concat([plan.changed, coming.select("window", "reason")]).sort("window", maintain_order=True)
    if changes.is_empty():
        return []
    first, reason = changes.row(0)
    columns = ["window", "window_start", "n_posts"]
    windows = pl.concat([coming[columns], plan.windows[columns]]).unique("window", keep="first")
    windows = windows.filter(pl.col("window") >= first).sort("window")
    start, last = windows["window_start"][0], windows["window_start"][-1]
    return [Work(start, last + stream.settings.topics.stride, int(windows["n_posts"].sum()), reason)]


def _summary(replayed: Replay, events: pl.DataFrame) -> str:
    events = events.filter(pl.col("event_id").is_in([subject.event_id for subject in replayed.subjects]))
    events = events.filter(pl.col("merged_into").is_null())
    n_windows, n_live = replayed.windows.height, events.filter(pl.col("state") != "over").height
    opened = events.filter(~pl.col("event_id").is_in(list(replayed.inherited)))
    n_other = opened.filter(pl.col("kind") != "news").height
    other = f", of which {n_other:,} not news" * bool(n_other)
    return f"Events: {opened.height:,} opened in {counted(n_windows, 'window')}{other}; {n_live:,} going on."

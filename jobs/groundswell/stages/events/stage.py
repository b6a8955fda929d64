"""Tracks events. They are sequential, so it takes every window that has topics, whatever the period."""

from pathlib import Path

import polars as pl

from groundswell.lake.gates import evidence
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed
from groundswell.runtime.stage import SerialStage, Work
from groundswell.stages.events.checkpoints import checkpoints_of
from groundswell.stages.events.plan import Plan, plan_events
from groundswell.stages.events.replay import Replay, replay
from groundswell.stages.events.slices import drafted
from groundswell.stages.events.tables import revised_tables
from groundswell.stages.topics.plan import plan_topics
from groundswell.text.counts import counted
from groundswell.times import Period


class Events(SerialStage[Plan]):
    name, needs = "events", ("topics",)
    tables = ("event_aliases", "event_posts", "event_topics", "event_history", "events")

    def plan(self, stream: Stream, period: Period) -> Plan:
        return plan_events(stream, period)

    def is_due(self, plan: Plan) -> bool:
        return plan.starts_anew or not plan.changed.is_empty()

    def work(self, plan: Plan) -> list[Work]:
        """Everything from the first window that has changed, or whose topics are about to."""
        coming = plan_topics(plan.stream, plan.period).pending.filter(pl.col("state") != "open")
        changes = pl.concat([plan.changed, coming.select("window", "reason")]).sort("window", maintain_order=True)
        if changes.is_empty():
            return []
        first, reason = changes.row(0)
        columns = ["window", "window_start", "n_posts"]
        windows = pl.concat([coming[columns], plan.windows[columns]]).unique("window", keep="first")
        windows = windows.filter(pl.col("window") >= first).sort("window")
        start, last = windows["window_start"][0], windows["window_start"][-1]
        return [Work(start, last + plan.timeline.grid.stride, int(windows["n_posts"].sum()), reason)]

    def compute(self, plan: Plan, engine: Engine, folder: Path) -> Computed:
        stream = plan.stream
        start = None if plan.first_changed is None else checkpoints_of(stream.lake).latest(plan.first_changed)
        replayed = replay(stream, plan.timeline, plan.windows, start, engine)
        tables = revised_tables(stream, plan.timeline, replayed, engine)
        joined = tables.rows["event_topics"].group_by("window_start").agg(n_topics=pl.len())
        rows = replayed.windows.join(joined, on="window_start", how="left", maintain_order="left").with_columns(
            pl.col("n_topics").fill_null(0),
            state=pl.when(pl.col("n_posts") > 0).then(pl.lit("done")).otherwise(pl.lit("quiet")),
            settings=pl.lit(stream.pin.digest),
        )
        proofs = {table: [evidence(table, own)] for table, own in tables.rows.items()}
        moves, summary = drafted(stream.lake, replayed, tables, folder), _summary(replayed, tables.rows["events"])
        return Computed(stream, folder, rows, proofs, moves, summary, starts_anew=start is None)


def _summary(replayed: Replay, events: pl.DataFrame) -> str:
    events = events.filter(pl.col("event_id").is_in([subject.event_id for subject in replayed.subjects]))
    events = events.filter(pl.col("merged_into").is_null())
    n_windows, n_live = replayed.windows.height, events.filter(pl.col("state") != "over").height
    opened = events.filter(~pl.col("event_id").is_in(list(replayed.inherited)))
    n_other = opened.filter(pl.col("kind") != "news").height
    other = f", of which {n_other:,} not news" * bool(n_other)
    return f"{opened.height:,} opened in {counted(n_windows, 'window')}{other}; {n_live:,} going on."


STAGE = Events()

"""Tracks events. They are sequential, so it takes every window that has topics, whatever the period."""

from collections.abc import Sequence

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.files import copy
from groundswell.lake.manifests import Manifest
from groundswell.lake.seal import Seal, read_seal
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.checkpoints import Checkpoints
from groundswell.runtime.damage import Loss
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed
from groundswell.runtime.sequential import Plan, SequentialStage
from groundswell.runtime.stage import Work
from groundswell.stages.events.checkpoints import checkpoints_of, spare_aliases
from groundswell.stages.events.plan import PINNED, plan_events
from groundswell.stages.topics.plan import plan_topics
from groundswell.times import Period

ALIASES = "event_aliases"


class Events(SequentialStage):
    name, needs = "events", ("topics",)
    tables = ("event_aliases", "event_posts", "event_topics", "event_history", "events")
    pinned = PINNED

    def checkpoints(self, lake: Lake) -> Checkpoints:
        return checkpoints_of(lake)

    def files(self, stream: Stream) -> list[LakePath]:
        spare = spare_aliases(stream.lake)
        return [*super().files(stream), *spare.parent.glob(spare.name)]

    def outdate(self, stream: Stream, losses: Sequence[Loss]) -> None:
        """Aliases come from earlier runs and not from the posts, so they are put back from their spare copy."""
        super().outdate(stream, losses)
        for loss in losses:
            if loss.table == ALIASES:
                copy(spare_aliases(stream.lake), loss.path)

    def can_rebuild(self, stream: Stream, loss: Loss, seal: Seal | None) -> bool:
        if loss.table != ALIASES:
            return super().can_rebuild(stream, loss, seal)
        return Manifest(stream.lake, self.name).is_whole(spare_aliases(stream.lake))

    def plan(self, stream: Stream, period: Period) -> Plan:
        return plan_events(stream, period)

    def is_due(self, plan: Plan) -> bool:
        return plan.starts_anew or plan.first is not None

    def work(self, plan: Plan) -> list[Work]:
        """Everything from the first window that has changed, or whose topics are about to."""
        coming = plan_topics(plan.stream, plan.period).pending.filter(pl.col("state") != "open")
        changed = plan.windows.drop_nulls("reason")
        changes = pl.concat(own["window", "reason"] for own in (changed, coming)).sort("window", maintain_order=True)
        if changes.is_empty():
            return []
        first, reason = changes.row(0)
        columns = ["window", "window_start", "n_posts"]
        windows = pl.concat([coming[columns], plan.windows[columns]]).unique("window", keep="first")
        windows = windows.filter(pl.col("window") >= first).sort("window")
        start, last = windows["window_start"][0], windows["window_start"][-1]
        return [Work(start, last + plan.timeline.grid.stride, int(windows["n_posts"].sum()), reason)]

    def compute(self, plan: Plan, engine: Engine, folder: LakePath) -> Computed:
        # Numba is slow to load, and a run with nothing to do should not wait for it.
        from groundswell.stages.events.replay import Replay
        from groundswell.stages.events.tables import revised_tables

        seal, start = read_seal(plan.stream.lake), None
        if plan.first is not None and (plan.first > plan.windows["window"][0] or (seal and seal.has_events)):
            start = plan.checkpoints.latest(plan.first)
        (replay := Replay(plan, start, folder)).run(engine)
        if replay.stop is None and replay.windows.height:
            replay.tracker.end_before(replay.windows["window"][-1] + 1)
        return revised_tables(replay, engine)


STAGE = Events()

"""Finds each window's emerging topics. Runs may overlap, so a backfill can be many tasks at once."""

from datetime import timedelta

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.streams import OF_TOPICS, Stream
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.stage import Result, Stage, Work
from groundswell.stages.topics.compute import compute
from groundswell.stages.topics.plan import HELD, Plan, plan_topics
from groundswell.stages.topics.publish import gate_staged, publish
from groundswell.stages.topics.rank_tasks import TABLES
from groundswell.stages.topics.staged import Staged
from groundswell.text.counts import counted
from groundswell.text.strays import is_usual
from groundswell.times import Period


class Topics(Stage[Plan, Staged]):
    name, tables = "topics", TABLES
    pinned = OF_TOPICS

    def plan(self, stream: Stream, period: Period) -> Plan:
        return plan_topics(stream, period)

    def plan_with_late(self, stream: Stream, period: Period, lateness: timedelta) -> Plan:
        """Also revises the windows that far before the period."""
        return plan_topics(stream, period, lateness)

    def is_due(self, plan: Plan) -> bool:
        return bool(plan.pending.height or plan.stream.replaced)

    def work(self, plan: Plan) -> list[Work]:
        """One entry for each run of windows with one reason."""
        starts_run = (pl.col("window").diff() != 1) | (pl.col("reason") != pl.col("reason").shift())
        windows = pl.concat([plan.pending, plan.held]).sort("window")
        summed = windows.group_by(run=starts_run.fill_null(True).cum_sum(), maintain_order=True).agg(
            start=pl.col("window_start").first(),
            end=pl.col("window_start").last() + plan.timeline.grid.stride,
            n_posts=pl.col("n_posts").sum(),
            reason=pl.col("reason").first(),
        )
        return [Work(**row) for row in summed.drop("run").to_dicts()]

    def compute(self, plan: Plan, engine: Engine, folder: LakePath) -> Staged:
        return compute(plan, engine, folder)

    def staged(self, lake: Lake, folder: LakePath) -> Staged:
        """What `compute` left there, for a gate or a publication in another process."""
        return Staged.load(lake, folder)

    def gate(self, staged: Staged, engine: Engine) -> None:
        gate_staged(staged, engine)

    def publish(self, staged: Staged, engine: Engine) -> Result:
        windows = publish(staged, engine)
        return Result(describe_windows(windows), windows)


def describe_windows(windows: pl.DataFrame) -> str:
    if windows.is_empty():
        return "nothing to compute."
    states = windows.select(state=pl.when("is_held").then(pl.lit(HELD)).otherwise("state"))["state"].value_counts()
    unusual = ", ".join(f"{count:,} {state}" for state, count in states.sort("state").rows() if state != "done")
    verdict = "Not all passed the gate" if windows["is_held"].any() else "The gate passed"
    starts = windows["window_start"].filter(is_usual(windows["window_start"]))
    strays = f", apart from {n:,} with stray dates" if (n := windows.height - len(starts)) else ""
    return (
        f"{counted(windows.height, 'window')}{f' ({unusual})' if unusual else ''}, "
        f"{starts[0]:%Y-%m-%d %H:%M} to {starts[-1]:%Y-%m-%d %H:%M} UTC{strays}. "
        f"{verdict}; topics published: {windows['n_topics'].sum():,}, pairs: {windows['n_pairs'].sum():,}."
    )


STAGE = Topics()

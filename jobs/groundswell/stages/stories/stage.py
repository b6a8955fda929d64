"""The stories stage, as the command line and the DAG run it."""

import polars as pl

from groundswell.lake.gates import warm_up
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.stories.plan import STAGE, plan_stories
from groundswell.text.counts import counted
from groundswell.times import Period

SHED = {
    "n_dropped": "posts dropped for time",
    "n_hurried": "posts compared in haste",
    "n_evicted": "stories forgotten to make room",
}


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    stream.save_pin()
    with stream.lake.lease(STAGE):
        plan = plan_stories(stream, period)
        if plan.first is None and plan.overdue.is_empty():
            return "Stories: nothing to compute."
        # Numba is slow to import, and a run with nothing to do should not wait for it.
        from groundswell.stages.stories.compute import compute
        from groundswell.stages.stories.publish import drop_deleted, publish

        drop_deleted(plan)
        if plan.first is None:
            return "Stories: nothing to compute in this range. A run with no range takes in earlier changes."
        warm_up()
        with stream.lake.staging(is_local=engine.is_local) as folder:
            return _describe(publish(plan, compute(plan, plan.first, engine, folder), folder))


def pending(stream: Stream, period: Period) -> list[Work]:
    """At most one entry, since all that follows a change is computed again."""
    plan = plan_stories(stream, period)
    if plan.first is None:
        return []
    windows = plan.between(plan.first)
    start, end = windows["window_start"][0], windows["window_start"][-1] + plan.timeline.grid.stride
    return [Work(start, end, int(windows["n_posts"].sum()), windows["reason"][0])]


def _describe(windows: pl.DataFrame) -> str:
    total = windows.select(pl.col("^n_.*$").sum()).row(0, named=True)
    n_posts, n_first = total["n_posts"], total.get("n_first_stories", 0)
    shed = "".join(f", {total[name]:,} {what}" for name, what in SHED.items() if total.get(name))
    return (
        f"Stories: {counted(n_posts, 'post')}, {n_first:,} of them first{shed}. "
        "The gate passed. `groundswell reading` lists the first stories."
    )

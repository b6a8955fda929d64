"""The topics stage in one go, as the command line runs it."""

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates import warm_up
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.topics.compute import compute
from groundswell.stages.topics.plan import HELD, Plan, plan_topics
from groundswell.stages.topics.publish import gate_staged, publish
from groundswell.text.counts import counted
from groundswell.text.strays import is_usual
from groundswell.times import Period


def run_topics(plan: Plan, engine: Engine) -> pl.DataFrame:
    """Computes, gates and publishes the plan's windows, and returns their rows in the ledger, held ones too."""
    if plan.pending.is_empty() and not plan.stream.replaced:
        return contract("ledger").empty()
    warm_up()
    with plan.stream.lake.staging(is_local=engine.is_local) as folder:
        staged = compute(plan, engine, folder)
        gate_staged(staged, engine)
        return publish(staged, engine)


def describe_windows(windows: pl.DataFrame) -> str:
    if windows.is_empty():
        return "Topics: nothing to compute."
    states = windows.select(state=pl.when("is_held").then(pl.lit(HELD)).otherwise("state"))["state"].value_counts()
    unusual = ", ".join(f"{count:,} {state}" for state, count in states.sort("state").rows() if state != "done")
    verdict = "Not all passed the gate" if windows["is_held"].any() else "The gate passed"
    starts = windows["window_start"].filter(is_usual(windows["window_start"]))
    strays = f", apart from {n:,} with stray dates" if (n := windows.height - len(starts)) else ""
    return (
        f"Topics: {counted(windows.height, 'window')}{f' ({unusual})' if unusual else ''}, "
        f"{starts[0]:%Y-%m-%d %H:%M} to {starts[-1]:%Y-%m-%d %H:%M} UTC{strays}. "
        f"{verdict}; topics published: {windows['n_topics'].sum():,}, pairs: {windows['n_pairs'].sum():,}."
    )


def pending(stream: Stream, period: Period) -> list[Work]:
    """One entry for each run of windows with one reason."""
    starts_run = (pl.col("window").diff() != 1) | (pl.col("reason") != pl.col("reason").shift())
    plan = plan_topics(stream, period)
    windows = pl.concat([plan.pending, plan.held]).sort("window")
    runs = windows.group_by(run=starts_run.fill_null(True).cum_sum(), maintain_order=True)
    summed = runs.agg(
        start=pl.col("window_start").first(),
        end=pl.col("window_start").last() + stream.settings.topics.stride,
        n_posts=pl.col("n_posts").sum(),
        reason=pl.col("reason").first(),
    )
    return [Work(**row) for row in summed.drop("run").to_dicts()]

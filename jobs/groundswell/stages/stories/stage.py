"""Tells each post whether it is the first of its story."""

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.gates import evidence
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.checkpoints import Checkpoints
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed
from groundswell.runtime.sequential import Plan, SequentialStage
from groundswell.stages.stories.plan import PINNED, checkpoints_of, plan_stories
from groundswell.text.counts import counted
from groundswell.times import Period

SHED = {
    "n_dropped": "posts dropped for time",
    "n_hurried": "posts compared in haste",
    "n_evicted": "stories forgotten to make room",
}


class Stories(SequentialStage):
    """Its method is imported late: Numba is slow to load, and a run with nothing to do should not wait for it."""

    name, tables = "stories", ("stories", "reading_queue", "source_ranks")
    pinned = PINNED

    def checkpoints(self, lake: Lake) -> Checkpoints:
        return checkpoints_of(lake, "")

    def can_share(self, stream: Stream) -> bool:
        """The detector's clock should not count other work."""
        return not stream.settings.stories.time_budget

    def plan(self, stream: Stream, period: Period) -> Plan:
        return plan_stories(stream, period)

    def plan_to_run(self, stream: Stream, period: Period) -> Plan:
        if (plan := self.plan(stream, period)).overdue.height:
            from groundswell.stages.stories.slices import drop_deleted

            drop_deleted(plan)
        return plan

    def describe_idle(self, plan: Plan) -> str:
        if plan.overdue.is_empty():
            return super().describe_idle(plan)
        return "nothing to compute in this range. A run with no range takes in earlier changes."

    def compute(self, plan: Plan, engine: Engine, folder: LakePath) -> Computed:
        from groundswell.stages.stories.compute import compute
        from groundswell.stages.stories.slices import drafted

        assert plan.first is not None
        found = compute(plan, plan.first, engine, folder)
        rows = plan.ledger_rows(found.windows)
        if found.parts:
            counts = pl.concat(part.counts for part in found.parts).group_by("window_start").sum()
            rows = rows.join(counts, on="window_start", how="left", maintain_order="left")
        proofs = {table: [evidence(table, own)] for table, own in found.current.items()}
        proofs["stories"] = [part.evidence for part in found.parts]
        moves = drafted(plan, found, engine, folder)
        return Computed(plan.stream, folder, rows, proofs, moves, _describe(rows), starts_anew=found.is_from_start)


def _describe(windows: pl.DataFrame) -> str:
    total = windows.select(pl.col("^n_.*$").sum()).row(0, named=True)
    n_posts, n_first = total["n_posts"], total.get("n_first_stories", 0)
    shed = "".join(f", {total[name]:,} {what}" for name, what in SHED.items() if total.get(name))
    return (
        f"{counted(n_posts, 'post')}, {n_first:,} of them first{shed}. "
        "The gate passed. `groundswell reading` lists the first stories."
    )


STAGE = Stories()

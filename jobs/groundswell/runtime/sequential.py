"""Stages in which each window depends on all before it. They replay from a checkpoint before the first change."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.ledger import Ledger
from groundswell.lake.seal import Seal, read_seal, seal_folder
from groundswell.lake.streams import Stream
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.checkpoints import Checkpoints
from groundswell.runtime.damage import Loss
from groundswell.runtime.records import CHANGED, NEW, why_outdated
from groundswell.runtime.stage import SerialStage, Work
from groundswell.text.strays import possible_days
from groundswell.times import ALL_TIME, Grid, Period


@dataclass(frozen=True)
class Plan:
    stream: Stream
    timeline: Timeline
    basis: str
    """A digest of all that a result depends on, other than the windows' own input."""
    windows: pl.DataFrame
    """Each `window` that has input or a ledger row: `window_start`, `n_posts`, `input_version`, `state`, `reason`."""
    first: int | None
    """The first window that has to be computed, if any does."""
    last: int
    starts_anew: bool
    """Whether nothing in the ledger can be kept."""
    period: Period
    checkpoints: Checkpoints

    def between(self, first: int) -> pl.DataFrame:
        return self.windows.filter(pl.col("window").is_between(first, self.last))

    @property
    def slice_start(self) -> pl.Expr:
        return pl.col("window_start").dt.truncate("1h" if self.stream.settings.lake.dense else "1d")

    @cached_property
    def overdue(self) -> pl.DataFrame:
        """Windows whose posts have changed, but which are too long before the run's range to be replayed."""
        changed = self.windows.filter(reason=CHANGED)
        return changed if self.first is None else changed.filter(pl.col("window") < self.first)

    def ledger_rows(self, windows: pl.DataFrame) -> pl.DataFrame:
        return windows.with_columns(store_version=self.timeline.store_version, settings=pl.lit(self.basis))


def plan_replay(
    stream: Stream,
    stage: str,
    basis: str,
    timeline: Timeline,
    inputs: pl.DataFrame,
    checkpoints: Checkpoints,
    seal: Seal | None,
    period: Period = ALL_TIME,
) -> Plan:
    """`inputs` has each `window`, its `n_posts` and its `input_version`. `seal` is given if it has the stage's state.

    A run fills in what precedes `period` and revises what follows. Changes long before it wait for a wider run.
    """
    grid, window, was = timeline.grid, pl.col("window"), pl.col("was")
    inputs, ledger = _without_strays(inputs, grid), Ledger(stream.lake, stage).read()
    recorded = ledger.select("settings", window=grid.step_of(pl.col("window_start")), was="state", had="input_version")
    recorded = recorded.filter(settings=basis).drop("settings")
    if starts_anew := recorded.height < ledger.height and not seal:
        recorded = recorded.clear()
    reason: pl.Expr = (
        pl.when(starts_anew)
        .then(pl.lit("settings changed"))
        .when(was.is_null() & (window > pl.lit(recorded["window"].max(), pl.Int64)).fill_null(True))
        .then(pl.lit(NEW))
        .otherwise(why_outdated(stream, ["interrupted", "failed"]))
    )
    if seal:
        reason = pl.when(window >= grid.first_from(seal.before)).then(reason)
    windows = (
        inputs.join(recorded, on="window", how="full", coalesce=True)
        .sort("window")
        .with_columns(pl.col("n_posts", "input_version").fill_null(0))
        .with_columns(window_start=grid.start_of(window))
        .with_columns(
            state=pl.when(pl.col("n_posts") > 0).then(pl.lit("done")).otherwise(pl.lit("quiet")),
            reason=reason,
        )
    )
    in_range = Period(None, period.end).holds(pl.col("window_start")) | was.eq_missing("interrupted")
    horizon = period.start and period.start - stream.settings.schedule.lateness
    is_recent = Period(horizon).holds(pl.col("window_start") + grid.stride - pl.duration(microseconds=1))
    due = windows.filter(in_range, pl.col("reason").is_not_null(), is_recent | (pl.col("reason") != CHANGED))
    reached = windows.filter(in_range | was.is_not_null())["window"]
    first, last = due["window"][0] if due.height else None, reached[-1] if len(reached) else 0
    if seal and first is not None:
        checkpoints.restore(grid.first_from(seal.before), seal.state_file(stream.lake, stage), before=first)
    return Plan(stream, timeline, basis, windows.drop("was", "had"), first, last, starts_anew, period, checkpoints)


def _without_strays(inputs: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """A post from a wrong clock would be first with its subject, or would move the stream's present to 2099."""
    day = grid.start_of(pl.col("window")).dt.date()
    return inputs.filter(day.is_in(possible_days(inputs.select(day.unique()).to_series())))


class SequentialStage(SerialStage[Plan]):
    @abstractmethod
    def checkpoints(self, lake: Lake) -> Checkpoints:
        """Only their folder and suffix matter here."""

    def can_share(self, stream: Stream) -> bool:
        return True

    def work(self, plan: Plan) -> list[Work]:
        """At most one entry, since all that follows a change is computed again."""
        if plan.first is None:
            return []
        windows = plan.between(plan.first)
        start, end = windows["window_start"][0], windows["window_start"][-1] + plan.timeline.grid.stride
        return [Work(start, end, int(windows["n_posts"].sum()), windows["reason"][0])]

    def n_rows_read(self, plan: Plan) -> float:
        if plan.first is None:
            return 0
        start = plan.checkpoints.latest(plan.first)
        return int(plan.between(plan.windows["window"][0] if start is None else start)["n_posts"].sum())

    def files(self, stream: Stream) -> list[LakePath]:
        sealed = seal_folder(stream.lake).glob(f"*.{self.name}")
        return [*super().files(stream), *self.checkpoints(stream.lake).all_files(), *sealed]

    def can_rebuild(self, stream: Stream, loss: Loss, seal: Seal | None) -> bool:
        return loss.path.parent != seal_folder(stream.lake) and super().can_rebuild(stream, loss, seal)

    def outdate(self, stream: Stream, losses: Sequence[Loss]) -> None:
        """One window is enough, since the replay goes on from there."""
        ledger, seal, grid = Ledger(stream.lake, self.name), read_seal(stream.lake), Grid.of(stream.settings.topics)
        starts = ledger.read(Period(seal.before if seal else None))["window_start"]
        places = [len(starts) - 1]
        for loss in losses:
            if loss.day:
                places.append(starts.search_sorted(loss.day - grid.stride + timedelta.resolution))
            elif (window := self.checkpoints(stream.lake).window_of(loss.path)) is not None:
                places.append((starts.dt.epoch("us") // grid.stride_us).search_sorted(window) - 1)
        if len(starts):
            ledger.interrupt(pl.col("window_start") == starts[max(min(places), 0)])

"""What a stage declares, and the one way in which every stage is run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Generic, TypeVar

import polars as pl

from groundswell.errors import LakeError
from groundswell.lake.contracts import contract
from groundswell.lake.gates import warm_up
from groundswell.lake.ledger import Ledger
from groundswell.lake.manifests import Manifest
from groundswell.lake.query.tables import table_files
from groundswell.lake.runs import Run
from groundswell.lake.seal import Seal, read_seal
from groundswell.lake.streams import Prefixes, Stream
from groundswell.lake.timings import timed
from groundswell.paths import LakePath
from groundswell.runtime import damage, publishing
from groundswell.runtime.damage import Loss
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed
from groundswell.times import DAY, Period

Plan = TypeVar("Plan")
Staged = TypeVar("Staged")


@dataclass(frozen=True)
class Work:
    """A line of a dry run."""

    start: datetime | None
    end: datetime | None
    n_posts: int | None
    reason: str


@dataclass(frozen=True)
class Result:
    summary: str
    rows: pl.DataFrame
    """Those that the run entered in the ledger."""


def work_of_losses(rebuilt: Sequence[Loss], lost: Sequence[Loss]) -> list[Work]:
    """A line for each table."""
    work = []
    for losses, verdict in ((rebuilt, "to be rebuilt"), (lost, "cannot be rebuilt")):
        for table in dict.fromkeys(loss.table for loss in losses):
            own = [loss for loss in losses if loss.table == table]
            days = sorted(loss.day for loss in own if loss.day)
            start, end = (days[0], days[-1] + DAY) if days else (None, None)
            several = f"{len(own):,} files of {table or 'saved states'} are missing or damaged"
            work.append(Work(start, end, None, f"{verdict}: {several if own[1:] else damage.describe(own)}"))
    return work


class Stage(ABC, Generic[Plan, Staged]):
    """Computing, gating and publishing can be called apart, so that each can be a task of a DAG."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """The stages whose tables it reads."""
    tables: ClassVar[tuple[str, ...]]
    is_serial: ClassVar[bool] = False
    """Whether a run holds the stage's lease from plan to publication. If not, `publish` takes it."""

    @property
    def pinned(self) -> Prefixes:
        """The pinned settings that its rows depend on. A change in any other neither stops it nor outdates it."""
        return (f"{self.name}.",)

    @abstractmethod
    def plan(self, stream: Stream, period: Period) -> Plan: ...

    def plan_to_run(self, stream: Stream, period: Period) -> Plan:
        """Unlike a dry run's plan, this one may write."""
        return self.plan(stream, period)

    @abstractmethod
    def work(self, plan: Plan) -> list[Work]: ...

    def n_rows_read(self, plan: Plan) -> float:
        """For a stage that reads more than the days of its `work`. A DAG's task chooses its engine by this too."""
        return 0

    def is_due(self, plan: Plan) -> bool:
        return bool(self.work(plan))

    def describe_idle(self, plan: Plan) -> str:
        return "nothing to compute."

    @abstractmethod
    def compute(self, plan: Plan, engine: Engine, folder: LakePath) -> Staged:
        """Leaves its results in `folder`."""

    @abstractmethod
    def gate(self, staged: Staged, engine: Engine) -> None: ...

    @abstractmethod
    def publish(self, staged: Staged, engine: Engine) -> Result: ...

    def can_share(self, stream: Stream) -> bool:
        """Whether it may run beside another stage that says so too."""
        return False

    def check_settings(self, stream: Stream) -> None:
        """Raises if it could not run with them. It is asked before they are pinned."""

    def files(self, stream: Stream) -> list[LakePath]:
        """All that it has published, as they are listed now."""
        return [path for table in self.tables for path in table_files(stream.lake, table)]

    def can_rebuild(self, stream: Stream, loss: Loss, seal: Seal | None) -> bool:
        return not (seal and loss.day and loss.day < seal.before)

    def outdate(self, stream: Stream, losses: Sequence[Loss]) -> None:
        """Enters in the ledger that these files are to be made again."""
        days = [loss.day for loss in losses]
        is_lost = pl.col("window_start").dt.truncate("1d").is_in(days) if all(days) else pl.lit(value=True)
        Ledger(stream.lake, self.name).interrupt(is_lost)

    def losses(self, stream: Stream) -> tuple[list[Loss], list[Loss]]:
        """Its missing and damaged files: those that it can rebuild, and the others."""
        return self._sorted_out(stream, self._inspect(stream).losses)

    def prepare(self, stream: Stream) -> str:
        """Comes before a run's plan, without the lease. Returns what the operator should know of lost files."""
        if refusal := stream.refusal(self.pinned):
            raise refusal
        if stream.amended or self.is_serial:
            stream.save_pin()
        if (found := self._inspect(stream)).losses or found.unlisted:
            # Another run may have been publishing.
            with stream.lake.lease(self.name):
                return self._discard_losses(stream, self._inspect(stream))
        return ""

    def pending(self, stream: Stream, period: Period) -> list[Work]:
        return self.work(self.plan(stream, period))

    def advance(self, stream: Stream, period: Period, engine: Engine) -> str:
        """Brings the stage up to date, and says in a line what that took."""
        return self.run(stream, period, engine).summary

    def run(self, stream: Stream, period: Period, engine: Engine) -> Result:
        lake = stream.lake
        with timed(lake, self.name):
            remarks = self.prepare(stream)
            with lake.lease(self.name) if self.is_serial else nullcontext():
                result = self.carry_out(stream, self.plan_to_run(stream, period), engine)
        return Result(result.summary + remarks, result.rows)

    def carry_out(self, stream: Stream, plan: Plan, engine: Engine) -> Result:
        if self.is_due(plan):
            warm_up()
            with stream.lake.staging(is_local=engine.is_local) as folder:
                staged = self.compute(plan, engine, folder)
                self.gate(staged, engine)
                result = self.publish(staged, engine)
        else:
            result = Result(self.describe_idle(plan), contract("ledger").empty())
        return Result(f"{self.name.capitalize()}: {result.summary}", result.rows)

    def _inspect(self, stream: Stream) -> damage.Findings:
        return damage.inspect(Manifest(stream.lake, self.name), self.files(stream))

    def _sorted_out(self, stream: Stream, losses: list[Loss]) -> tuple[list[Loss], list[Loss]]:
        seal = read_seal(stream.lake) if losses else None
        lost = {loss.path: loss for loss in losses if not self.can_rebuild(stream, loss, seal)}
        return [loss for loss in losses if loss.path not in lost], list(lost.values())

    def _discard_losses(self, stream: Stream, found: damage.Findings) -> str:
        """Damaged files go at once, so that no stage reads one. Their entries go last, so a kill forgets nothing."""
        rebuilt, lost = self._sorted_out(stream, found.losses)
        given_up = [loss for loss in lost if stream.forced and (not loss.day or stream.forced.touches(loss.day.date()))]
        for loss in rebuilt + given_up:
            loss.path.unlink(missing_ok=True)
        if rebuilt:
            self.outdate(stream, rebuilt)
        Manifest(stream.lake, self.name).update(found.unlisted | {loss.path: None for loss in rebuilt + given_up})
        remarks = f"\n  Repaired: {damage.describe(rebuilt, 'was')}." * bool(rebuilt)
        remarks += f"\n  Given up: {damage.describe(given_up, 'was')}." * bool(given_up)
        if not (lost := [loss for loss in lost if loss not in given_up]):
            return remarks
        advice = (
            f"{damage.describe(lost)}. That cannot be rebuilt, because the input is gone. Restore it from a backup, or "
            f"give it up with `groundswell run --stream {stream.lake.stream} --only {self.name} --force"
            f"{f' --to {(max(days) + DAY).date()}' if (days := [loss.day for loss in lost if loss.day]) else ''}`."
        )
        if not all(loss.is_missing for loss in lost):
            raise LakeError(advice)
        return f"{remarks}\n  Lost: {advice}"


class SerialStage(Stage[Plan, Computed]):
    """One run at a time, so it can say which files it will replace as soon as it has computed them."""

    is_serial = True

    def gate(self, staged: Computed, engine: Engine) -> None:
        publishing.gate(self._run_of(staged), staged, {table: staged.evidence[table] for table in self.tables})

    def publish(self, staged: Computed, engine: Engine) -> Result:
        staged.stream.require_pin(self.pinned)
        return Result(staged.summary, publishing.publish(self._run_of(staged), staged))

    def _run_of(self, staged: Computed) -> Run:
        return Run.of(self.name, staged.folder, staged.stream.settings, type(self).__module__)

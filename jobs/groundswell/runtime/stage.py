"""What a stage declares, and the one way in which every stage is run."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates import warm_up
from groundswell.lake.streams import Stream
from groundswell.lake.timings import timed
from groundswell.runtime import publishing
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed
from groundswell.times import Period

Plan = TypeVar("Plan")
Staged = TypeVar("Staged")


@dataclass(frozen=True)
class Work:
    """A line of a dry run."""

    start: datetime
    end: datetime
    n_posts: int | None
    reason: str


@dataclass(frozen=True)
class Result:
    summary: str
    rows: pl.DataFrame
    """Those that the run entered in the ledger."""


class Stage(ABC, Generic[Plan, Staged]):
    """Computing, gating and publishing can be called apart, so that each can be a task of a DAG."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """The stages whose tables it reads."""
    tables: ClassVar[tuple[str, ...]]
    is_serial: ClassVar[bool] = False
    """Whether a run holds the stage's lease from plan to publication. If not, `publish` takes it."""

    @abstractmethod
    def plan(self, stream: Stream, period: Period) -> Plan: ...

    def plan_to_run(self, stream: Stream, period: Period) -> Plan:
        """Unlike a dry run's plan, this one may write."""
        return self.plan(stream, period)

    @abstractmethod
    def work(self, plan: Plan) -> list[Work]: ...

    def is_due(self, plan: Plan) -> bool:
        return bool(self.work(plan))

    def describe_idle(self, plan: Plan) -> str:
        return "nothing to compute."

    @abstractmethod
    def compute(self, plan: Plan, engine: Engine, folder: Path) -> Staged:
        """Leaves its results in `folder`."""

    @abstractmethod
    def gate(self, staged: Staged, engine: Engine) -> None: ...

    @abstractmethod
    def publish(self, staged: Staged, engine: Engine) -> Result: ...

    def pending(self, stream: Stream, period: Period) -> list[Work]:
        return self.work(self.plan(stream, period))

    def advance(self, stream: Stream, period: Period, engine: Engine) -> str:
        """Brings the stage up to date, and says in a line what that took."""
        return self.run(stream, period, engine).summary

    def run(self, stream: Stream, period: Period, engine: Engine) -> Result:
        lake = stream.lake
        with timed(lake, self.name), lake.lease(self.name) if self.is_serial else nullcontext():
            return self.carry_out(stream, self.plan_to_run(stream, period), engine)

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


class SerialStage(Stage[Plan, Computed]):
    """One run at a time, so it can say which files it will replace as soon as it has computed them."""

    is_serial = True

    def gate(self, staged: Computed, engine: Engine) -> None:
        publishing.gate(self.name, staged, {table: staged.evidence[table] for table in self.tables})

    def publish(self, staged: Computed, engine: Engine) -> Result:
        return Result(staged.summary, publishing.publish(self.name, staged))

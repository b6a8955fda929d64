"""Stages whose results are one file for each day and name. Such a stage only lists its partitions and computes them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import ClassVar, Generic, TypeVar

import polars as pl

from groundswell.errors import LakeError
from groundswell.hashing import digest
from groundswell.lake.contracts import contract
from groundswell.lake.gates import Evidence, evidence
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable, draft_writer
from groundswell.lake.seal import Seal, read_seal
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.damage import Loss
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Computed, Move
from groundswell.runtime.records import FORCED, NEW, Key, Record, Records
from groundswell.runtime.stage import SerialStage, Work
from groundswell.text.counts import counted
from groundswell.times import DAY, Period, midnight

Output = Mapping[str, pl.DataFrame]
"""One partition's rows for each of the stage's tables."""
Drafted = tuple[dict[str, Evidence], dict[str, int]]
"""Of a partition whose files wait in staging: the evidence for each table, and its counts."""


@dataclass(frozen=True)
class Partition:
    """A stage subclasses it to hand its tasks more."""

    day: date
    name: str
    """Of its files, such as a collection's."""
    inputs: Mapping[str, str]
    """Fingerprints of content. The first that differs from the ledger is the reason to compute it."""

    def __post_init__(self) -> None:
        if not self.name or set(self.name) & set("/\\") or self.name.startswith("."):
            raise LakeError(f"'{self.name}' cannot name a partition, because it cannot name a file.")
        if taken := [name for name in self.inputs if name in ("settings", "code") or name.startswith("n_")]:
            raise LakeError(f"The runner uses the name '{taken[0]}' itself. Give that input another.")

    @property
    def key(self) -> Key:
        return Key(self.day, self.name)

    @property
    def batch(self) -> object:
        """Those of one batch go to one task, oldest first. A collection's days so never fill the memory at once."""
        return self.name


Own = TypeVar("Own", bound=Partition)


@dataclass(frozen=True)
class Plan(Generic[Own]):
    stream: Stream
    records: Records
    partitions: list[Own]
    stale: list[tuple[Own, str]]
    """With the reason."""
    gone: list[Key]


class PartitionedStage(SerialStage[Plan[Own]]):
    revision: ClassVar[int] = 1
    """Raise it when the code gives other rows."""
    reads_posts: ClassVar[bool] = True
    """If so, a day whose posts have expired keeps the rows that it has."""

    @abstractmethod
    def partitions(self, stream: Stream) -> Iterable[Own]:
        """All that should exist, oldest first. Published ones that are not among them are removed."""

    @abstractmethod
    def outputs(self, stream: Stream, batch: Sequence[Own]) -> Iterable[Output]:
        """One for each partition. This runs on the engine."""

    def settings(self, stream: Stream) -> str:
        """The settings that its rows depend on, as text."""
        return ""

    def counts(self, output: Output) -> dict[str, int]:
        """For the ledger's columns."""
        return {}

    def describe(self, n_rows: Mapping[str, int]) -> str:
        """`n_rows` has, for each name, the rows of its newest day in the first table."""
        return f"published {counted(sum(n_rows.values()), 'row')} for the newest day."

    def check_settings(self, stream: Stream) -> None:
        self.settings(stream)

    def can_rebuild(self, stream: Stream, loss: Loss, seal: Seal | None) -> bool:
        return not self.reads_posts or super().can_rebuild(stream, loss, seal)

    def outdate(self, stream: Stream, losses: Sequence[Loss]) -> None:
        keys = [Key(loss.day.date(), loss.path.stem) for loss in losses if loss.day]
        Records(stream.lake, self.name).outdate(dict.fromkeys(keys, ("code",)))

    def plan(self, stream: Stream, period: Period) -> Plan[Own]:
        """A result must not outlive a deleted post, so `period` only says how far to go with new partitions."""
        records, stale = Records(stream.lake, self.name, period), []
        files = [path for table in self.tables for path in ResultTable(stream.lake, table).files()]
        published = {Key(day_of(path), path.stem) for path in files}
        partitions = {each.key: each for each in self.partitions(stream)}
        existing, common = records.known.keys() | published, self._common_inputs(stream)
        seal = read_seal(stream.lake) if self.reads_posts else None
        sealed = {key for key in existing | partitions.keys() if seal and midnight(key.day) < seal.before}
        for key, each in partitions.items():
            if key not in sealed and (key in existing or Period(None, period.end).touches(key.day)):
                if stream.forced and stream.forced.touches(key.day):
                    stale.append((each, FORCED))
                elif reason := _reason(records.known.get(key), {**common, **each.inputs}):
                    stale.append((each, reason))
        return Plan(stream, records, list(partitions.values()), stale, sorted(existing - partitions.keys() - sealed))

    def work(self, plan: Plan[Own]) -> list[Work]:
        reasons = [*((each.key, why) for each, why in plan.stale), *((key, "to be removed") for key in plan.gone)]
        work = [Work(midnight(day), midnight(day) + DAY, None, f"{name}: {why}") for (day, name), why in reasons]
        return work + plan.records.unsettled({key.day for key, _ in reasons})

    def compute(self, plan: Plan[Own], engine: Engine, folder: LakePath) -> Computed:
        stream, common = plan.stream, self._common_inputs(plan.stream)
        drafted = self.drafts(stream, [each for each, _ in plan.stale], engine, folder)
        done = [drafted[each.key] for each, _ in plan.stale]
        changes: dict[Key, Record | None] = dict.fromkeys(plan.gone)
        moves = [Move(ResultTable(stream.lake, table).partition(*key)) for key in plan.gone for table in self.tables]
        n_rows = {}
        for (each, _), (proofs, counts) in zip(plan.stale, done, strict=True):
            changes[each.key], n_rows[each.name] = {**common, **each.inputs, **counts}, proofs[self.tables[0]].n_rows
            for table in self.tables:
                moves.append(
                    Move(ResultTable(stream.lake, table).partition(*each.key), draft_file(folder, table, *each.key))
                )
        rows, meanwhile = plan.records.revised(changes, common["settings"])
        summary = f"the gate passed; {self.describe(n_rows)}" if done else "removed what is no longer wanted."
        found = {table: [proofs[table] for proofs, _ in done] for table in self.tables}
        return Computed(stream, folder, rows, found, moves, summary, meanwhile)

    def drafts(self, stream: Stream, stale: Sequence[Own], engine: Engine, folder: LakePath) -> dict[Key, Drafted]:
        """A stage overrides it to batch by size, or to spend several rounds of tasks on one partition."""
        batches = defaultdict(list)
        for each in stale:
            batches[each.batch].append(each)
        return self.draft_batches(stream, list(batches.values()), engine, folder)

    def draft_batches(
        self, stream: Stream, batches: Sequence[Sequence[Own]], engine: Engine, folder: LakePath
    ) -> dict[Key, Drafted]:
        done = engine.map(partial(self._draft, stream, folder), batches, self.name.capitalize())
        return {each.key: own for pair in zip(batches, done, strict=True) for each, own in zip(*pair, strict=True)}

    def _common_inputs(self, stream: Stream) -> dict[str, str]:
        return {"settings": digest(self.settings(stream)), "code": str(self.revision)}

    def _draft(self, stream: Stream, folder: LakePath, batch: Sequence[Own]) -> list[Drafted]:
        """A table with no rows gets an empty file, so that no older day stands for it."""

        def drafted(each: Own, given: Output) -> Drafted:
            output = {table: contract(table).conform(given[table]) for table in self.tables}
            for table, rows in output.items():
                write_draft(rows, draft_file(folder, table, *each.key))
            return {table: evidence(table, rows) for table, rows in output.items()}, self.counts(output)

        with draft_writer() as write_draft:
            # A loop would hold each output while the next is computed.
            done = list(map(drafted, batch, outputs := iter(self.outputs(stream, batch))))
        if len(done) < len(batch) or next(outputs, None) is not None:
            raise ValueError(f"The stage '{self.name}' must give one output for each partition.")
        return done


def _reason(record: Record | None, inputs: Mapping[str, str]) -> str | None:
    if record is None:
        return NEW
    if not record.get("code"):
        return "a file was lost"
    return next((f"{name} changed" for name, fingerprint in inputs.items() if record.get(name) != fingerprint), None)


def draft_file(folder: LakePath, table: str, day: date, name: str) -> LakePath:
    return folder / f"{table}-{day}-{name}.parquet"

"""What stages share whose slice is one collection's day, stamped in its own file with what it was made from."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.files import put_in_place
from groundswell.lake.gates import Evidence, check
from groundswell.lake.ledger import Ledger
from groundswell.lake.results import ResultTable, day_start
from groundswell.runtime.engines import Engine
from groundswell.runtime.engines.base import Outcome, Task
from groundswell.runtime.stamps import stamps_of
from groundswell.runtime.work import Work
from groundswell.text.counts import counted

DAY = timedelta(days=1)


@dataclass(frozen=True)
class DailyTable:
    """A stage, and the table of the same name. Writers hold the stage's lease."""

    lake: Lake
    name: str
    settings: BaseModel
    totals: Callable[[list[Path]], dict[str, int]]
    """A day's `input_version` and counts for the ledger, from its published files."""

    def publish(self, drafts: Mapping[Path, Path], proofs: Sequence[Evidence], gone: list[Path], run_id: str) -> None:
        """`drafts` gives each target's new file. All pass the gate before any is put in place."""
        days = {day_start(path) for path in (*gone, *drafts)}
        try:
            check(self.lake, self.name, proofs)
        except GateError as error:
            report = error.report.relative_to(self.lake.root).as_posix() if error.report else None
            self._record(days, run_id=run_id, state="failed", gate="failed", gate_report=report)
            raise
        self._record(days, run_id=run_id, state="interrupted", gate="passed")
        for target, draft in drafts.items():
            put_in_place(draft, target)
        for path in gone:
            path.unlink()
        self.settle()

    def settle(self) -> None:
        """Enters the days whose files are in place. A run killed before this leaves no slice pending to prompt it."""
        rows = Ledger(self.lake, self.name).read().filter(state="interrupted")
        for (run_id,), own in rows.group_by("run_id"):
            self._record(set(own["window_start"]), run_id=run_id, state="done", gate="passed")
        stamps_of(self.lake, self.name, remember=True)

    def _record(self, days: set[datetime], **outcome: str | None) -> None:
        settings = digest(self.settings.model_dump_json().encode())
        run = {"stage": self.name, "settings": settings, "store_version": -1, "computed_at": datetime.now(UTC)}
        files = defaultdict(list)
        for path in ResultTable(self.lake, self.name).files():
            files[day_start(path)].append(path)
        rows = [run | outcome | self.totals(files[day]) | {"window_start": day} for day in days]
        Ledger(self.lake, self.name).record(pl.DataFrame(rows))


def map_by_collection(
    engine: Engine, work: Callable[[Task], Outcome], tasks: Sequence[Task], names: Sequence[str], label: str
) -> list[Outcome]:
    """Like `engine.map`, but a collection's days take turns: each holds all its links so far, which may be millions."""
    groups = defaultdict(list)
    for name, task in zip(names, tasks, strict=True):
        groups[name].append(task)
    outcomes = engine.map(partial(_in_turn, work), list(groups.values()), label)
    remaining = dict(zip(groups, map(iter, outcomes), strict=True))
    return [next(remaining[name]) for name in names]


def _in_turn(work: Callable[[Task], Outcome], tasks: list[Task]) -> list[Outcome]:
    return [work(task) for task in tasks]


def work_on(reasons: Iterable[tuple[Path, str | None]]) -> list[Work]:
    return [Work(day_start(path), day_start(path) + DAY, None, f"{path.stem}: {why}") for path, why in reasons if why]


def ranked(n_rows: Mapping[str, int], noun: str) -> str:
    """`n_rows` has the length of each collection's newest ranking."""
    return f"the gate passed; ranked {counted(sum(n_rows.values()), noun)} in {counted(len(n_rows), 'collection')}."


def by_collection(lake: Lake, table: str) -> defaultdict[str, list[Path]]:
    """Each collection's files, oldest first."""
    files = defaultdict(list)
    for path in ResultTable(lake, table).files():
        files[path.stem].append(path)
    return files


def same_slice(lake: Lake, table: str, file: Path) -> Path:
    return lake.folder("tables", table) / file.parent.name / file.name


def without_source(lake: Lake, tables: Iterable[str], source: str) -> list[Path]:
    """The files of `tables` whose slice the table `source` no longer has."""
    kept = {path.parts[-2:] for path in ResultTable(lake, source).files()}
    return [path for table in tables for path in ResultTable(lake, table).files() if path.parts[-2:] not in kept]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:15]

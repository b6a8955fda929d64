"""A computed run that waits in its staging folder. The gate and the publication may each be another process."""

from dataclasses import dataclass

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.runs import Run
from groundswell.lake.streams import Pin
from groundswell.paths import LakePath
from groundswell.runtime.spilling import spill_as, spilled
from groundswell.stages.topics.rank_tasks import Part


@dataclass(frozen=True)
class Staged:
    lake: Lake
    folder: LakePath
    pin: Pin
    replaced: Pin | None
    run: Run
    parts: list[Part]
    """Each table's are in the order of their rows."""
    reusable_counts: list[str]
    ledger: pl.DataFrame
    """The rows to record, but for their gate result."""

    def save(self) -> "Staged":
        spill_as({name: own for name, own in vars(self).items() if name not in ("lake", "folder")}, self.folder / "run")
        return self

    @staticmethod
    def load(lake: Lake, folder: LakePath) -> "Staged":
        return Staged(lake, folder, **spilled(folder / "run"))

    @property
    def verdicts(self) -> LakePath:
        """The rows to record, with their gate results. It exists once the contracts' checks have passed."""
        return self.folder / "verdicts"

    def parts_of(self, table: str) -> list[Part]:
        return [part for part in self.parts if part.table == table]

"""The run ledger: a row for each window that a stage has computed, in one file a stage and year."""

from pathlib import Path

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.times import ALL_TIME, Period


class Ledger:
    """Writers hold the stage's lease."""

    def __init__(self, lake: Lake, stage: str) -> None:
        self._folder = lake.folder("ledger")
        self._stage = stage

    def read(self, period: Period = ALL_TIME) -> pl.DataFrame:
        years = range(period.start.year if period.start else 1, period.end.year + 1 if period.end else 10_000)
        # Read as bytes, because a writer may swap the file between two opens.
        parts = [pl.read_parquet(path.read_bytes()) for path in self._files() if int(path.stem[-4:]) in years]
        return pl.concat([contract("ledger").empty(), *parts]).filter(period.holds(pl.col("window_start")))

    def record(self, rows: pl.DataFrame) -> None:
        for (year,), fresh in contract("ledger").conform(rows).group_by(pl.col("window_start").dt.year()):
            path = self._folder / f"{self._stage}-{year:04}.parquet"
            old = [pl.read_parquet(each.read_bytes()) for each in self._files() if each == path]
            kept = [part.join(fresh, on="window_start", how="anti") for part in old]
            with replacing(path) as draft:
                pl.concat([*kept, fresh]).sort("window_start").write_parquet(draft)

    def clear(self) -> None:
        for path in self._files():
            path.unlink()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stage}-[0-9][0-9][0-9][0-9].parquet"))

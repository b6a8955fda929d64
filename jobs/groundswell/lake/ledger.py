"""The run ledger: a row for each window that a stage has computed, in one file a stage and year."""

from contextlib import suppress

import polars as pl

from groundswell.lake import gates
from groundswell.lake.contracts import contract
from groundswell.lake.contracts.descriptions import described_sink
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.paths import LakePath
from groundswell.times import ALL_TIME, Period

UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
"""What Polars raises for bytes that are not whole Parquet."""


class Ledger:
    """Writers hold the stage's lease."""

    def __init__(self, lake: Lake, stage: str) -> None:
        self.lake, self.stage = lake, stage
        self._folder = lake.folder("ledger")

    def read(self, period: Period = ALL_TIME) -> pl.DataFrame:
        years = range(period.start.year if period.start else 1, period.end.year + 1 if period.end else 10_000)
        parts = [read_own("ledger", path) for path in self._files() if int(path.stem[-4:]) in years]
        return pl.concat([contract("ledger").empty(), *parts]).filter(period.holds(pl.col("window_start")))

    def record(self, rows: pl.DataFrame) -> None:
        rows = gated(self.lake, "ledger", contract("ledger").conform(rows))
        for (year,), fresh in rows.group_by(pl.col("window_start").dt.year()):
            path = self._folder / f"{self.stage}-{year:04}.parquet"
            kept = read_own("ledger", path).join(fresh, on="window_start", how="anti")
            write_own(pl.concat([kept, fresh]).sort("window_start"), path)

    def interrupt(self, is_outdated: pl.Expr) -> None:
        """The next run computes these windows, whatever its range."""
        self.record(self.read().filter(is_outdated).with_columns(state=pl.lit("interrupted")))

    def clear(self) -> None:
        for path in self._files():
            path.unlink()

    def _files(self) -> list[LakePath]:
        return sorted(self._folder.glob(f"{self.stage}-[0-9][0-9][0-9][0-9].parquet"))


def gated(lake: Lake, table: str, rows: pl.DataFrame) -> pl.DataFrame:
    """For the runner's own records. Great Expectations is slow to load, so it is asked only if a row is suspect."""
    found = gates.evidence(table, rows)
    if found.schema_faults or any(found.n_suspects.values()):
        gates.gate(lake, table, rows)
    return rows


def read_own(table: str, path: LakePath) -> pl.DataFrame:
    """One file of the runner's records. A missing or damaged one vouches for nothing, so it has no rows."""
    with suppress(FileNotFoundError):
        # Read as bytes, because a writer may swap the file between two opens.
        content = path.read_bytes()
        with suppress(*UNREADABLE):
            return pl.read_parquet(content, schema=contract(table).polars_schema, missing_columns="insert")
    return contract(table).empty()


def write_own(rows: pl.DataFrame, path: LakePath) -> None:
    with replacing(path) as draft:
        described_sink(rows.lazy(), draft).collect(engine="streaming")

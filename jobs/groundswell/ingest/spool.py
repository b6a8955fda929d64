"""Reads one file and spills its rows, so that nothing is stored until every file has been read and gated."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from groundswell.errors import InputError
from groundswell.ingest.batch import Batch, Reading
from groundswell.ingest.completion import EMPTY, complete
from groundswell.ingest.formats import FORMATS
from groundswell.ingest.summary import LEFT_OUT
from groundswell.lake.contracts import contract
from groundswell.lake.layout import Lake
from groundswell.lake.versions import UNSTATED
from groundswell.paths import LakePath
from groundswell.progress import progress
from groundswell.runtime.spilling import scan_spilled, spill, spilled

TABLES = ("posts", "pages")
KINDS = (*TABLES, "rejects", "deleted", "gone_authors", "accounts")
# A file that has given next to nothing after this many rejects is not read to its end.
HOPELESS_AFTER = 100_000


@dataclass(frozen=True)
class Part:
    path: LakePath
    n_rows: int
    n_bytes: int
    address: str
    """Of the file that it came from."""


@dataclass
class Spooled:
    """What one file gave."""

    address: str
    parts: dict[str, list[Part]] = field(default_factory=lambda: {kind: [] for kind in KINDS})
    reasons: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    is_table: bool = False

    def count(self, *kinds: str) -> int:
        return sum(part.n_rows for kind in kinds for part in self.parts[kind])

    @property
    def n_faulty(self) -> int:
        """Among posts, a row with a time and no words is a photo or a notice, and no sign of a misread file."""
        return self.count("rejects") - (self.reasons[EMPTY] if self.n_usable else 0)

    @property
    def n_usable(self) -> int:
        return self.count("posts", "deleted", "gone_authors", "pages")

    @property
    def n_understood(self) -> int:
        return self.n_usable + sum(self.notes[note] for note in LEFT_OUT)


def read_batches(reading: Reading) -> Iterator[Batch]:
    head = reading.file.head()
    known = next(known for known in FORMATS if known.recognises(reading.file.plain_name, head))
    return map(complete, known.read(reading))


def spool_file(folder: LakePath, reading: Reading) -> Spooled:
    spooled = Spooled(reading.file.address)
    with progress(Path(reading.name).name, None, "rows") as advance:
        for batch in read_batches(reading):
            for kind in KINDS:
                if (rows := getattr(batch, kind)) is not None and rows.height:
                    spooled.parts[kind].append(_write_part(folder, kind, rows, spooled.address))
                    advance(0 if kind == "accounts" else rows.height)
            spooled.is_table |= batch.is_table
            spooled.notes.update(batch.notes)
            spooled.reasons.update([] if batch.rejects is None else batch.rejects["reason"])
            if spooled.n_faulty > HOPELESS_AFTER + 100 * spooled.n_understood:
                break
    if spooled.n_faulty > spooled.n_understood:
        raise _mostly_unusable(reading.name, spooled)
    return spooled


def _write_part(folder: LakePath, kind: str, rows: pl.DataFrame, address: str) -> Part:
    if kind in TABLES:
        # Most files fill few columns, and an empty one would take 16 bytes a row.
        rows = conformed(kind, rows)
        rows = rows.select(name for name in rows.columns if rows[name].count() or name in contract(kind).key)
    return Part(spill(rows, folder), rows.height, int(rows.estimated_size()), address)


def conformed(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The contract's columns, and what a post leaves unstated."""
    marks = [rows[UNSTATED].fill_null(0)] if UNSTATED in rows else []
    return contract(table).conform(rows).with_columns(marks)


def read_parts(parts: list[Part]) -> pl.DataFrame:
    rows: pl.DataFrame = pl.concat((spilled(part.path) for part in parts), how="diagonal")
    return rows


def scan(parts: list[Part]) -> pl.LazyFrame:
    return scan_spilled(*(part.path for part in parts))


def rejects_file(lake: Lake, address: str) -> LakePath:
    return lake.folder("tables", "rejects") / f"{hashlib.sha256(address.encode()).hexdigest()[:24]}.parquet"


def _mostly_unusable(name: str, spooled: Spooled) -> InputError:
    reason, count = max(spooled.reasons.items(), key=lambda each: (each[0] != EMPTY or not spooled.n_usable, each[1]))
    line, _, detail = scan(spooled.parts["rejects"]).filter(reason=reason).head(1).collect().row(0)
    n_rows, quote = spooled.count("rejects") + spooled.n_understood, f": {detail[:80]!r}" if detail else ""
    advice = " If that is the wrong column, name the right one with --map." if "time" in reason else ""
    return InputError(
        f"{name} is mostly unusable ({spooled.n_faulty:,} of {n_rows:,} rows read), so nothing was "
        f"stored. The main cause is '{reason}' ({count:,}), first on line {line}{quote}.{advice}"
    )

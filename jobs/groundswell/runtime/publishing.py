"""The one way in which results pass their gate and take the place of the old ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.files import put_in_place, scan_parquet
from groundswell.lake.gates import Evidence, check
from groundswell.lake.layout import day_of
from groundswell.lake.ledger import Ledger
from groundswell.lake.manifests import Manifest, checksum_of
from groundswell.lake.results import dated, read_together
from groundswell.lake.runs import Run
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.spooling import packed

LARGEST_HELD_BYTES, BYTES_A_READ = 50_000_000, 4_000_000


class Move(NamedTuple):
    target: LakePath
    draft: LakePath | None = None
    """With none, the target is removed."""

    @classmethod
    def of(cls, target: LakePath, draft: LakePath) -> "Move":
        """A draft that was never written stands for no rows."""
        return cls(target, draft if draft.exists() else None)


@dataclass(frozen=True)
class Computed:
    """A run's results, while they wait in its staging folder."""

    stream: Stream
    folder: LakePath
    rows: pl.DataFrame
    """For the ledger: `window_start`, `state`, `input_version`, `store_version`, `settings` and the counts."""
    evidence: Mapping[str, Sequence[Evidence]]
    moves: Sequence[Move]
    summary: str
    meanwhile: pl.DataFrame | None = None
    """The rows for a run that fails or is killed, if they differ from `rows` in more than their state."""
    starts_anew: bool = False
    """Whether `rows` replace all of the stage's ledger."""

    @cached_property
    def checksums(self) -> dict[LakePath, str]:
        return secured(self.stream.lake, self.moves)

    def read(self, table: str) -> Iterator[pl.DataFrame | pl.LazyFrame]:
        """Each of the table's drafts that has rows, as it will read once it is published."""
        terms, folder = contract(table), self.stream.lake.folder("tables", table)
        targets = {draft: target for target, draft in self.moves if draft and folder in target.parents}
        sizes = {draft: draft.stat().st_size for draft in targets}
        for draft in [draft for draft in targets if sizes[draft] > LARGEST_HELD_BYTES]:
            large = scan_parquet([draft])
            large = large.with_columns(date=day_of(targets[draft])) if terms.is_dated_by_folder else large
            yield large.select(*terms.columns)
            del sizes[draft]
        for drafts in packed(sizes, sizes.__getitem__, BYTES_A_READ):
            rows = read_together(drafts, place="_file")
            if terms.is_dated_by_folder:
                rows = dated(rows, [targets[draft] for draft in drafts])
            yield from terms.conform(rows).hstack([rows["_file"]]).partition_by("_file", include_key=False)

    def entries(self, stage: str, rows: pl.DataFrame | None) -> pl.DataFrame:
        run = {"stage": stage, "gate": "passed", "run_id": self.folder.name, "computed_at": datetime.now(UTC)}
        return (self.rows if rows is None else rows).with_columns(**{name: pl.lit(run[name]) for name in run})


def gate(run: Run, computed: Computed, evidence: Mapping[str, Sequence[Evidence]]) -> None:
    lake = computed.stream.lake

    def record(rows: pl.DataFrame) -> None:
        run.record(lake, rows)
        Ledger(lake, run.stage).record(rows)

    with ThreadPoolExecutor(1) as background:
        # The disk works while Great Expectations does. A failed sync must not be tried again, since it may then pass.
        syncing = background.submit(lambda: computed.checksums)
        check_all(lake, evidence, computed.read, computed.entries(run.stage, computed.meanwhile), record)
        syncing.result()


def check_all(
    lake: Lake,
    evidence: Mapping[str, Sequence[Evidence]],
    read: Callable[[str], Iterable[pl.DataFrame | pl.LazyFrame]],
    rows: pl.DataFrame,
    record: Callable[[pl.DataFrame], None],
) -> None:
    """Every table must pass before any is published. If one does not, the `rows` are recorded as failed."""
    try:
        for table, slices in evidence.items():
            check(lake, table, slices, partial(read, table))
    except GateError as error:
        report = error.report and error.report.relative_to(lake.root).as_posix()
        record(rows.with_columns(state=pl.lit("failed"), gate=pl.lit("failed"), gate_report=pl.lit(report)))
        raise


def publish(run: Run, computed: Computed) -> pl.DataFrame:
    """Returns the ledger's new rows. The caller holds the stage's lease."""
    meanwhile, rows = (computed.entries(run.stage, own) for own in (computed.meanwhile, None))
    lake = computed.stream.lake
    swap(lake, run, computed.moves, computed.checksums, meanwhile, rows, starts_anew=computed.starts_anew)
    return rows


def secured(lake: Lake, moves: Sequence[Move]) -> dict[LakePath, str]:
    """Makes the drafts durable. Returns the checksum that each of their targets will have."""
    drafts = {target: draft for target, draft in moves if draft}
    lake.store.make_durable(list(drafts.values()))
    with ThreadPoolExecutor() as pool:
        return dict(zip(drafts, pool.map(checksum_of, drafts.values()), strict=True))


def swap(
    lake: Lake,
    run: Run,
    moves: Sequence[Move],
    checksums: Mapping[LakePath, str],
    meanwhile: pl.DataFrame,
    rows: pl.DataFrame,
    *,
    starts_anew: bool = False,
) -> None:
    """While files are replaced, their windows read `interrupted` and the manifest does not have them.

    So a crash leaves them pending, and does not look like damage.
    """
    ledger, manifest = Ledger(lake, run.stage), Manifest(lake, run.stage)
    run.record(lake, rows)
    ledger.record(meanwhile.with_columns(state=pl.lit("interrupted")))
    manifest.update({move.target: None for move in moves})
    for target, draft in moves:
        if draft:
            put_in_place(draft, target)
        else:
            target.unlink(missing_ok=True)
    manifest.update({path: manifest.entry(path, checksum, run.run_id) for path, checksum in checksums.items()})
    if starts_anew:
        # It has also computed the files that it left alone because their rows are the same.
        manifest.update({path: own | {"run_id": run.run_id} for path, own in manifest.read().items()})
        ledger.clear()
    ledger.record(rows)

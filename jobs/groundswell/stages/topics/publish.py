"""Gates a staged run, and puts it in place."""

from collections.abc import Iterator
from functools import partial
from uuid import uuid4

import polars as pl

from groundswell.errors import GateError
from groundswell.lake.gates import Evidence, evidence
from groundswell.lake.ledger import Ledger
from groundswell.lake.manifests import amending
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import PIN_LEASE, changed_meanwhile, read_pin, write_pin
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import check_all, secured, swap
from groundswell.runtime.slice_updates import SliceUpdate, write_drafts
from groundswell.runtime.spilling import spill_as, spilled
from groundswell.stages.topics.cache import keep_counts
from groundswell.stages.topics.holding import judge_staged
from groundswell.stages.topics.plan import STAGE
from groundswell.stages.topics.rank_tasks import COUNTED_BY, TABLES, Part
from groundswell.stages.topics.staged import Staged
from groundswell.times import EPOCH, Grid


def gate_staged(staged: Staged, engine: Engine) -> None:
    """Validates the staged files themselves. A broken contract is entered in the ledger and raised.

    A failed volume check concerns its window alone, so that is only marked as held.
    """
    found = engine.map(partial(_evidence_of, staged.folder), staged.parts, "Checking")
    proofs = {table: [each for each in found if each.table == table] for table in TABLES}
    check_all(staged.lake, proofs, partial(_read, staged), staged.ledger, partial(_record_failure, staged))
    spill_as(judge_staged(staged), staged.verdicts)


def publish(staged: Staged, engine: Engine) -> pl.DataFrame:
    """Replaces the staged windows, except those that are held or that another run has computed from newer posts.

    Returns the ledger's new rows.
    """
    if not staged.verdicts.exists():
        raise GateError(f"Run {staged.folder.name} has not passed the gate.")
    lake, ledger = staged.lake, Ledger(staged.lake, STAGE)
    if staged.ledger.is_empty() and not staged.replaced:
        return staged.ledger
    with lake.lease(PIN_LEASE):
        pinned = read_pin(lake)
        starts_anew = pinned is None or pinned.digest != staged.pin.digest
        if starts_anew and pinned not in (None, staged.replaced):
            raise changed_meanwhile(lake)
        recorded = staged.ledger.clear() if starts_anew else ledger.read()
        rows = _not_outdated(spilled(staged.verdicts), recorded)
        passed = rows.filter(gate="passed")
        moves = write_drafts(_slice_updates(staged, passed, recorded), engine)

        if starts_anew:
            ledger.clear()
            published = {path for table in TABLES for path in ResultTable(lake, table).files()}
            with amending(lake, gone := published - {move.target for move in moves}):
                for path in gone:
                    path.unlink()
            write_pin(lake, staged.pin)
        swap(lake, staged.run, moves, secured(lake, moves), passed, rows)
    keep_counts(lake, [staged.folder / "counts" / name for name in staged.reusable_counts])
    return rows


def _read(staged: Staged, table: str) -> Iterator[pl.DataFrame]:
    return (spilled(part.file(staged.folder)) for part in staged.parts_of(table))


def _evidence_of(folder: LakePath, part: Part) -> Evidence:
    return evidence(part.table, spilled(part.file(folder)))


def _not_outdated(rows: pl.DataFrame, recorded: pl.DataFrame) -> pl.DataFrame:
    """Leaves out the windows that have been computed from newer posts, or released, since these were planned."""
    known = rows.select("window_start", known_release="released_at")
    is_newly_released = pl.col("released_at") > pl.col("known_release").fill_null(EPOCH)
    has_newer_posts = pl.col("store_version") > (rows["store_version"].max() or 0)
    newer = recorded.join(known, on="window_start").filter(has_newer_posts | is_newly_released)
    return rows.join(newer, on="window_start", how="anti", maintain_order="left")


def _record_failure(staged: Staged, rows: pl.DataFrame) -> None:
    ledger = Ledger(staged.lake, STAGE)
    with staged.lake.lease(PIN_LEASE):
        # A failed experiment with other settings says nothing about the stream's own windows.
        if (read_pin(staged.lake) or staged.pin).digest == staged.pin.digest:
            staged.run.record(staged.lake, rows)
            ledger.record(_not_outdated(rows, ledger.read()).drop("n_pairs", "n_topics"))


def _slice_updates(staged: Staged, taken: pl.DataFrame, recorded: pl.DataFrame) -> list[SliceUpdate]:
    """In time order, for each slice that gains rows or may lose some."""
    pinned, window_start = staged.pin.as_settings(), pl.col("window_start")
    slice_start = window_start.dt.truncate("1h" if pinned.lake.dense else "1d")
    window = Grid.of(pinned.topics).step_of(window_start)
    kept = recorded.join(taken, on="window_start", how="anti").group_by(start=slice_start).agg(kept=window_start)
    slices = (
        taken.group_by(start=slice_start)
        .agg(pl.col("n_pairs", "n_topics").sum(), taken=window_start, first=window.min(), last=window.max())
        .join(kept, on="start", how="left")
        .with_columns(pl.col("kept").fill_null([]))
        .sort("start")
    )
    updates = []
    for table in TABLES:
        parts, results = staged.parts_of(table), ResultTable(staged.lake, table)
        for row, (start, first, last, n_rows) in enumerate(
            slices.select("start", "first", "last", COUNTED_BY[table]).rows()
        ):
            if n_rows or results.file(start).exists():
                own = [part.file(staged.folder) for part in parts if part.first <= last and part.last >= first]
                draft = staged.folder / f"{uuid4().hex}.draft"
                updates.append(SliceUpdate(results.file(start), draft, slices["kept"][row], own, slices["taken"][row]))
    return updates

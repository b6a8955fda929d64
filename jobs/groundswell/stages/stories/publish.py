"""Gates a computed run, and puts it in place. The caller holds the stage's lease."""

from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import polars as pl

from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import put_in_place
from groundswell.lake.gates import check, gate
from groundswell.lake.ledger import Ledger
from groundswell.lake.posts import KEY
from groundswell.lake.results import ResultTable, read_slice, write_slice
from groundswell.lake.streams import changed_meanwhile, read_pin
from groundswell.runtime.engines import LocalEngine
from groundswell.runtime.slice_updates import SliceUpdate, write_drafts
from groundswell.stages.stories.checkpoints import Checkpoints
from groundswell.stages.stories.compute import Computed
from groundswell.stages.stories.plan import STAGE, Plan


def publish(plan: Plan, computed: Computed, folder: Path) -> pl.DataFrame:
    """Returns the ledger's new rows. Until then the windows read `interrupted`, so a crash leaves them pending."""
    lake, ledger = plan.stream.lake, Ledger(plan.stream.lake, STAGE)
    rows = _ledger_rows(plan, computed, folder.name)
    _gate(lake, computed, rows)
    updates = _slice_updates(plan, computed, folder)
    write_drafts(updates, LocalEngine(plan.stream.settings.engine.workers))
    if read_pin(lake) != plan.stream.pin:
        raise changed_meanwhile(lake)

    checkpoints = Checkpoints(lake, plan.basis)
    checkpoints.keep_only(computed.kept_checkpoints)
    if computed.is_from_start:
        ledger.clear()
        for path in set(ResultTable(lake, "stories").files()) - {update.target for update in updates}:
            path.unlink()
    ledger.record(rows.with_columns(state=pl.lit("interrupted")))
    for update in updates:
        update.put_in_place()
    for table, current in computed.current.items():
        _replace(lake.folder("tables", table) / "current.parquet", current)
    for window, draft in computed.new_checkpoints.items():
        put_in_place(draft, checkpoints.file(window))
    ledger.record(rows)
    return rows


def drop_deleted(plan: Plan) -> None:
    """Removes deleted posts' rows from windows that are not replayed."""
    if plan.overdue.is_empty():
        return
    deleted = StoreTable(plan.stream.posts_lake, "tombstones").scan().select(KEY).collect()
    starts = plan.overdue.select(plan.slice_start.unique()).to_series()
    for path in filter(Path.exists, map(ResultTable(plan.stream.lake, "stories").file, starts)):
        rows = read_slice(path)
        if (kept := rows.join(deleted, on=KEY, how="anti", maintain_order="left")).height < rows.height:
            _replace(path, kept)


def _ledger_rows(plan: Plan, computed: Computed, run_id: str) -> pl.DataFrame:
    rows = computed.windows
    if computed.counts:
        rows = rows.join(pl.concat(computed.counts), on="window_start", how="left", maintain_order="left")
    return rows.with_columns(
        stage=pl.lit(STAGE),
        gate=pl.lit("passed"),
        store_version=plan.timeline.store_version,
        settings=pl.lit(plan.basis),
        run_id=pl.lit(run_id),
        computed_at=datetime.now(UTC),
    )


def _gate(lake: Lake, computed: Computed, rows: pl.DataFrame) -> None:
    try:
        check(lake, "stories", computed.evidence)
        for table, current in computed.current.items():
            gate(lake, table, current)
    except GateError as error:
        report = error.report and error.report.relative_to(lake.root).as_posix()
        failed = {"state": pl.lit("failed"), "gate": pl.lit("failed"), "gate_report": pl.lit(report)}
        Ledger(lake, STAGE).record(rows.with_columns(**failed))
        raise


def _slice_updates(plan: Plan, computed: Computed, folder: Path) -> list[SliceUpdate]:
    window_start, is_taken = pl.col("window_start"), pl.col("window") >= computed.windows["window"][0]
    slices = (
        plan.windows.filter(pl.col("window") <= plan.last)
        .group_by(start=plan.slice_start)
        .agg(kept=window_start.filter(~is_taken), taken=window_start.filter(is_taken))
        .filter(pl.col("taken").list.len() > 0)
        .sort("start")
    )
    table = ResultTable(plan.stream.lake, "stories")
    return [
        SliceUpdate(table.file(start), folder / f"{uuid4().hex}.draft", kept, computed.parts.get(start, []), taken)
        for start, kept, taken in zip(*slices, strict=True)
    ]


def _replace(path: Path, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        path.unlink(missing_ok=True)
        return
    write_slice(rows, path)

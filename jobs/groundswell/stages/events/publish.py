"""Gates a replay and puts it in place."""

from datetime import UTC, date, datetime, time
from uuid import uuid4

import polars as pl

from groundswell.errors import GateError
from groundswell.lake.contracts import contract
from groundswell.lake.gates import gate
from groundswell.lake.layout import day_of
from groundswell.lake.ledger import Ledger
from groundswell.lake.results import ResultTable, read_slice, write_slice
from groundswell.lake.streams import Stream, changed_meanwhile, read_pin
from groundswell.stages.events.checkpoints import Checkpoints, boundaries
from groundswell.stages.events.plan import STAGE
from groundswell.stages.events.replay import Replay
from groundswell.stages.events.tables import Tables


def publish(stream: Stream, replay: Replay, tables: Tables) -> None:
    """The replayed windows read `interrupted` until the end, so after a crash the next run does all of this again."""
    ledger, checkpoints = Ledger(stream.lake, STAGE), Checkpoints(stream.lake)
    rows = _ledger_rows(stream, replay, tables)
    try:
        for table, fresh in tables.rows.items():
            gate(stream.lake, table, fresh)
    except GateError as error:
        report = error.report and error.report.relative_to(stream.lake.root).as_posix()
        ledger.record(rows.with_columns(state=pl.lit("failed"), gate=pl.lit("failed"), gate_report=pl.lit(report)))
        raise
    if read_pin(stream.lake) != stream.pin:
        raise changed_meanwhile(stream.lake)

    ledger.record(rows.with_columns(state=pl.lit("interrupted")))
    checkpoints.drop_after(replay.start)
    for table, fresh in tables.rows.items():
        _replace_slices(stream, table, fresh, tables.first_days[table])
    for window, packed in replay.checkpoints.items():
        checkpoints.save(window, packed)
    if replay.start is None:
        ledger.clear()
    ledger.record(rows)
    if rows.height:
        checkpoints.keep_only(boundaries(rows["window"][-1] + 1))


def _ledger_rows(stream: Stream, replay: Replay, tables: Tables) -> pl.DataFrame:
    joined = tables.rows["event_topics"].group_by("window_start").agg(n_topics=pl.len())
    return replay.windows.join(joined, on="window_start", how="left", maintain_order="left").with_columns(
        pl.col("n_topics").fill_null(0),
        stage=pl.lit(STAGE),
        state=pl.when(pl.col("n_posts") > 0).then(pl.lit("done")).otherwise(pl.lit("quiet")),
        gate=pl.lit("passed"),
        settings=pl.lit(stream.pin.digest),
        run_id=pl.lit(uuid4().hex),
        computed_at=pl.lit(datetime.now(UTC)),
    )


def _replace_slices(stream: Stream, name: str, rows: pl.DataFrame, first_day: date) -> None:
    """A slice is a day. One whose rows are the same is left alone."""
    terms, table = contract(name), ResultTable(stream.lake, name)
    rows = rows.sort(terms.order or terms.key)
    if terms.time:
        days = rows.group_by(pl.col(terms.time).dt.date(), maintain_order=True)
        fresh = {table.file(datetime.combine(day, time())): own for (day,), own in days}
        stale = [path for path in table.files() if day_of(path) >= first_day]
    else:
        stale = [stream.lake.folder("tables", name) / f"{name}.parquet"]
        fresh = dict.fromkeys(stale[: rows.height], rows)
    for path, own in fresh.items():
        if not (path.exists() and own.equals(read_slice(path))):
            write_slice(own, path)
    for path in sorted(set(stale) - fresh.keys()):
        path.unlink(missing_ok=True)

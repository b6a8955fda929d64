"""Which files of the events' tables a replay replaces."""

from datetime import date
from pathlib import Path

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable, read_slice, write_slice
from groundswell.runtime.publishing import Move
from groundswell.stages.events.checkpoints import boundaries, checkpoints_of
from groundswell.stages.events.replay import Replay
from groundswell.stages.events.tables import Tables
from groundswell.times import midnight


def drafted(lake: Lake, replay: Replay, tables: Tables, folder: Path) -> list[Move]:
    moves = [
        move
        for name, rows in tables.rows.items()
        for move in _slices(lake, name, rows, tables.first_days[name], folder)
    ]
    checkpoints, drafts = checkpoints_of(lake), {}
    for window, packed in replay.checkpoints.items():
        drafts[window] = folder / f"{window}.state"
        drafts[window].write_bytes(packed)
    kept = set() if replay.start is None else set(checkpoints.up_to(replay.start))
    # The one that it started from is needed again after a crash.
    wanted = {replay.start, *boundaries(replay.windows["window"][-1] + 1)} if replay.windows.height else kept
    return moves + checkpoints.replaced(kept & wanted, drafts)


def _slices(lake: Lake, name: str, rows: pl.DataFrame, first_day: date, folder: Path) -> list[Move]:
    """A slice is a day. One whose rows are the same is left alone."""
    terms, table = contract(name), ResultTable(lake, name)
    rows = rows.sort(terms.order or terms.key)
    if terms.time:
        days = rows.group_by(pl.col(terms.time).dt.date(), maintain_order=True)
        fresh = {table.file(midnight(day)): own for (day,), own in days}
        stale = [path for path in table.files() if day_of(path) >= first_day]
    else:
        stale = [lake.folder("tables", name) / f"{name}.parquet"]
        fresh = dict.fromkeys(stale[: rows.height], rows)
    moves = []
    for number, (path, own) in enumerate(fresh.items()):
        if not (path.exists() and own.equals(read_slice(path))):
            write_slice(own, draft := folder / f"{name}-{number}.parquet")
            moves.append(Move(path, draft))
    return [*moves, *map(Move, sorted(set(stale) - fresh.keys()))]

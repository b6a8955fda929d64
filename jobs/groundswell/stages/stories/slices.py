"""Which files of the stories' tables a run replaces."""

from collections import defaultdict
from uuid import uuid4

import polars as pl

from groundswell.lake.delta import StoreTable
from groundswell.lake.files import scan_parquet
from groundswell.lake.manifests import Manifest
from groundswell.lake.posts import KEY
from groundswell.lake.results import ResultTable, write_draft, write_slice
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Move
from groundswell.runtime.sequential import Plan
from groundswell.runtime.slice_updates import SliceUpdate, write_drafts
from groundswell.stages.stories.compute import Detected
from groundswell.stages.stories.plan import STAGE


def drafted(plan: Plan, found: Detected, engine: Engine, folder: LakePath) -> list[Move]:
    lake = plan.stream.lake
    moves = write_drafts(_slice_updates(plan, found, folder), engine)
    if found.is_from_start:
        moves += map(Move, set(ResultTable(lake, "stories").files()) - {move.target for move in moves})
    for table, rows in found.current.items():
        if rows.height:
            write_draft(rows, folder / table)
        moves.append(Move.of(lake.folder("tables", table) / "current.parquet", folder / table))
    return moves + plan.checkpoints.replaced(found.kept_checkpoints, found.new_checkpoints)


def drop_deleted(plan: Plan) -> None:
    """Removes deleted posts' rows from windows that are not replayed."""
    deleted = StoreTable(plan.stream.posts_lake, "tombstones").scan().select(KEY).collect()
    starts = plan.overdue.select(plan.slice_start.unique()).to_series()
    for path in filter(lambda path: path.exists(), map(ResultTable(plan.stream.lake, "stories").file, starts)):
        rows = scan_parquet([path])
        kept = rows.join(deleted.lazy(), on=KEY, how="anti", maintain_order="left")
        n_rows, n_kept = (own.select(pl.len()).collect(engine="streaming").item() for own in (rows, kept))
        if n_kept < n_rows:
            with Manifest(plan.stream.lake, STAGE).amending([path]):
                if n_kept:
                    write_slice(kept, path)
                else:
                    path.unlink()


def _slice_updates(plan: Plan, found: Detected, folder: LakePath) -> list[SliceUpdate]:
    window_start, is_taken = pl.col("window_start"), pl.col("window") >= found.windows["window"][0]
    slices = (
        plan.windows.filter(pl.col("window") <= plan.last)
        .group_by(start=plan.slice_start)
        .agg(kept=window_start.filter(~is_taken), taken=window_start.filter(is_taken))
        .filter(pl.col("taken").list.len() > 0)
        .sort("start")
    )
    table, parts = ResultTable(plan.stream.lake, "stories"), defaultdict(list)
    for part in found.parts:
        for start in part.counts.select(plan.slice_start.unique()).to_series():
            parts[start].append(part.file)
    return [
        SliceUpdate(table.file(start), folder / f"{uuid4().hex}.draft", kept, parts[start], taken)
        for start, kept, taken in zip(*slices, strict=True)
    ]

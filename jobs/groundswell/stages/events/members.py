"""Makes `event_posts`. It can be as large as the stream, so tasks write it, and return only what other tables need."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.files import scan_parquet
from groundswell.lake.gates import Evidence, evidence
from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.lake.results import ResultTable, draft_writer, write_draft
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Move
from groundswell.runtime.spilling import scan_spilled
from groundswell.spooling import SAMPLES_A_PIECE, ends_of_pieces
from groundswell.stages.events.history import shortlisted
from groundswell.stages.events.method.moment import Claim
from groundswell.stages.events.reading import Shard, runs_of
from groundswell.stages.events.replay import Replay
from groundswell.stages.events.slices import by_day
from groundswell.times import DAY, Grid, Period, midnight

TABLE, CREATED = "event_posts", pl.col("created_at")
MEMBERS_A_TASK = 500_000


class Members(NamedTuple):
    counts: pl.DataFrame
    """The `len` of each `event_id` in each `window_start`."""
    shortlist: pl.DataFrame
    """Those that may show a rise."""
    cited: pl.DataFrame
    evidence: list[Evidence]
    moves: list[Move]
    changed: set[LakePath]
    """The files whose rows differ from those published."""


@dataclass(frozen=True)
class _Task:
    lake: Lake
    grid: Grid
    period: Period
    """Of the posts."""
    written: Period
    replayed: Period
    published: list[LakePath]
    claimed: list[LakePath]
    risen: list[str]
    cited_ids: pl.Series
    folder: LakePath

    def run(self) -> Members:
        terms, is_own, is_written = contract(TABLE), self.period.holds(CREATED), self.written.holds(CREATED)
        old, new = (rows.filter(is_own).collect(engine="streaming") for rows in _scans(self.published, self.claimed))
        rows = pl.concat([old.filter(~self.replayed.holds(pl.col("joined_at"))), new])
        rows = rows.unique(terms.key, keep="first").sort(terms.order)
        moves, changed = [], set()
        with draft_writer() as write:
            for path, own, is_changed in by_day(self.lake, TABLE, rows.filter(is_written), old.filter(is_written)):
                start = midnight(day_of(path))
                is_cut = any(edge and start < edge < start + DAY for edge in (self.period.start, self.period.end))
                if is_wanted := own.height and (is_changed or is_cut):
                    write(own, draft := self.folder / f"{TABLE}-{own['created_at'][0]:%Y%m%d%H%M%S%f}.parquet")
                moves.append(Move(path, draft if is_wanted else None))
                changed |= {path} if is_changed else set()
        return Members(
            rows.group_by("event_id", window_start=self.grid.start_of(self.grid.step_of(CREATED))).len(),
            shortlisted(rows.filter(pl.col("event_id").is_in(self.risen)), self.grid),
            rows.filter(pl.col("id").is_in(self.cited_ids.implode())).select("event_id", *KEY, "joined_at"),
            [evidence(TABLE, rows.filter(is_written))],
            moves,
            changed,
        )


def revised_members(replay: Replay, read: Period, written: Period, cited_ids: pl.Series, engine: Engine) -> Members:
    """The published rows of the days `read` are joined with those claimed. Only the days `written` may change."""
    lake, grid, claimed = replay.stream.lake, replay.grid, _claimed(replay, engine)
    published, gap = ResultTable(lake, TABLE).files(read), max(1, MEMBERS_A_TASK // SAMPLES_A_PIECE)
    marks = [rows.select(CREATED.gather_every(gap)) for rows in _scans(published, list(claimed))]
    cuts = ends_of_pieces(pl.concat(marks).collect(engine="streaming").to_series()).unique(maintain_order=True)
    risen, tasks = sorted({rise.event_id for rise in replay.tracker.rises}), []
    for start, end in pairwise([None, *cuts, None]):
        period = Period(start, end)
        days = [path for path in published if period.touches(day_of(path))]
        first, last = -np.inf if start is None else grid.step_at(start), np.inf if end is None else grid.step_at(end)
        parts = [path for path, shard in claimed.items() if shard.first <= last and first <= shard.last]
        tasks.append(_Task(lake, grid, period, written, replay.period, days, parts, risen, cited_ids, replay.folder))
    found = engine.map(_Task.run, tasks, "Listing events' posts")
    changed = {path for own in found for path in own.changed}
    return Members(
        pl.concat(own.counts for own in found).group_by("event_id", "window_start").sum(),
        pl.concat(own.shortlist for own in found),
        pl.concat(own.cited for own in found),
        [proof for own in found for proof in own.evidence],
        _united([move for own in found for move in own.moves if move.target in changed], replay.folder, engine),
        changed,
    )


def _claimed(replay: Replay, engine: Engine) -> dict[LakePath, Shard]:
    """Only the shards that some claim covers are read. A claim reaches back to before the replay."""
    claims = [claim for subject in replay.subjects for claim in replay.tracker.claims.get(subject.event_id, [])]
    firsts, lasts = np.array([(claim.first, claim.last) for claim in claims], np.int64).reshape(-1, 2).T
    shards, tasks = replay.shards, []
    if claims and replay.start is not None:
        earlier = replay.plan.windows.filter(pl.col("window").is_between(firsts.min(), replay.start - 1))
        runs = runs_of(replay.plan.timeline, earlier, replay.stream.settings.tags, replay.folder)
        shards = [*(shard for run in runs for shard in run), *shards]
    for shard in (part for whole in shards for part in whole.parts()):
        if own := [claims[place] for place in np.flatnonzero((firsts <= shard.last) & (lasts >= shard.first))]:
            tasks.append((shard, own))
    return dict(zip(engine.map(_claim, tasks, "Finding events' posts"), (shard for shard, _ in tasks), strict=True))


def _claim(task: tuple[Shard, list[Claim]]) -> LakePath:
    return Shard.claimed(*task)


def _scans(published: list[LakePath], claimed: list[LakePath]) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    none = contract(TABLE).empty().lazy()
    return scan_parquet(published) if published else none, scan_spilled(*claimed) if claimed else none


def _united(moves: list[Move], folder: LakePath, engine: Engine) -> list[Move]:
    """A day that several tasks shared gets one file."""
    parts = defaultdict[LakePath, list[LakePath]](list)
    for target, draft in moves:
        parts[target] += [draft] if draft else []
    shared = {target: (own, folder / f"{TABLE}-{day_of(target)}.parquet") for target, own in parts.items() if own[1:]}
    engine.map(_write_together, list(shared.values()), "Writing")
    return [Move(target, shared[target][1] if own[1:] else next(iter(own), None)) for target, own in parts.items()]


def _write_together(task: tuple[list[LakePath], LakePath]) -> None:
    write_draft(scan_parquet(task[0]), task[1])

"""Replaces some windows of a result table's file, and keeps the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from groundswell.lake.files import scan_parquet
from groundswell.lake.results import draft_writer
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Move
from groundswell.runtime.spilling import scan_spilled


class Rows(NamedTuple):
    source: pl.DataFrame | pl.LazyFrame
    start: int
    end: int


Windows = dict[int, Rows]
"""By `window_start`, as a number."""


@dataclass(frozen=True)
class SliceUpdate:
    """A slice's new file: the windows it keeps from the old one, and those it takes from staged parts."""

    target: LakePath
    draft: LakePath
    kept: pl.Series
    parts: Sequence[LakePath]
    """In the order of their rows."""
    taken: pl.Series

    def rows(self, staged: Windows) -> pl.DataFrame | pl.LazyFrame | None:
        """Those in files are streamed, since a slice can be larger than memory."""
        old = _windows(scan_parquet([self.target])) if len(self.kept) and self.target.exists() else {}
        wanted = [(self.kept, old), (self.taken, staged)]
        found = {
            start: own[start] for starts, own in wanted for start in starts.to_physical().to_list() if start in own
        }
        runs = list[Rows]()
        for _, rows in sorted(found.items()):
            if runs and runs[-1].source is rows.source and runs[-1].end == rows.start:
                rows = rows._replace(start=runs.pop().start)
            runs.append(rows)
        pieces = [source.slice(start, end - start) for source, start, end in runs]
        return pl.concat(piece.lazy() for piece in pieces) if pieces[1:] else next(iter(pieces), None)


def write_drafts(updates: Sequence[SliceUpdate], engine: Engine) -> list[Move]:
    """Neighbouring slices with the same parts go to one task, which reads those once."""
    engine.map(_write_together, [list(same) for _, same in groupby(updates, lambda update: update.parts)], "Writing")
    return [Move.of(update.target, update.draft) for update in updates]


def _write_together(updates: list[SliceUpdate]) -> None:
    staged = {}
    if parts := updates[0].parts:
        rows = scan_spilled(*parts)
        staged = _windows(rows.collect() if updates[1:] else rows)
    with draft_writer() as write_draft:
        for update in updates:
            if (own := update.rows(staged)) is not None:
                write_draft(own, update.draft)


def _windows(rows: pl.DataFrame | pl.LazyFrame) -> Windows:
    sizes = rows.lazy().group_by(pl.col("window_start").to_physical()).len().sort("window_start").collect()
    ends = sizes.with_columns(end=pl.col("len").cast(pl.Int64).cum_sum())
    return {start: Rows(rows, end - size, end) for start, size, end in ends.iter_rows()}

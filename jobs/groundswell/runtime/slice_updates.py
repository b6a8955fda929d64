"""Replaces some windows of a result table's file, and keeps the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import polars as pl

from groundswell.lake.results import read_slice, write_slice
from groundswell.runtime.engines import Engine
from groundswell.runtime.publishing import Move


@dataclass(frozen=True)
class SliceUpdate:
    """A slice's new file: the windows it keeps from the old one, and those it takes from staged parts."""

    target: Path
    draft: Path
    kept: pl.Series
    parts: Sequence[Path]
    taken: pl.Series

    def write_draft(self, parts: list[pl.DataFrame]) -> None:
        """No rows, no file."""
        sources = [part.filter(pl.col("window_start").is_in(self.taken.implode())) for part in parts]
        if len(self.kept) and self.target.exists():
            sources.append(read_slice(self.target).filter(pl.col("window_start").is_in(self.kept.implode())))
        if any(source.height for source in sources):
            rows = pl.concat(sources)
            in_order = rows if rows["window_start"].is_sorted() else rows.sort("window_start", maintain_order=True)
            write_slice(in_order, self.draft)


def write_drafts(updates: Sequence[SliceUpdate], engine: Engine) -> list[Move]:
    """Neighbouring slices with the same parts go to one task, which reads those once."""
    engine.map(_write_together, [list(same) for _, same in groupby(updates, lambda update: update.parts)], "Writing")
    return [Move.of(update.target, update.draft) for update in updates]


def _write_together(updates: list[SliceUpdate]) -> None:
    parts = [pl.read_ipc(path) for path in updates[0].parts]
    for update in updates:
        update.write_draft(parts)

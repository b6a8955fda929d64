"""Tags each day's posts once, in batches that the engine spreads, however many days and collections need them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import spill
from groundswell.stages.collections.method.terms import COLUMNS, TaggedBatch

POSTS_A_BATCH = 150_000


@dataclass(frozen=True)
class _Batch:
    lake: Lake
    day: date
    files: list[Path]
    start: int
    folder: Path

    def run(self) -> Path:
        posts = StoreTable(self.lake, "posts").scan(self.files).select(COLUMNS).slice(self.start, POSTS_A_BATCH)
        return spill(TaggedBatch.of(posts.collect()), self.folder)


def tag_days(
    lake: Lake, files: Mapping[date, list[Path]], engine: Engine, folder: Path
) -> defaultdict[date, list[Path]]:
    """Each day's spilled batches, in the order of its posts."""
    sizes = pl.collect_all(StoreTable(lake, "posts").scan(own).select(pl.len()) for own in files.values())
    batches = [
        _Batch(lake, day, own, start, folder)
        for (day, own), size in zip(files.items(), sizes, strict=True)
        for start in range(0, size.item(), POSTS_A_BATCH)
    ]
    tagged = defaultdict(list)
    for batch, path in zip(batches, engine.map(_Batch.run, batches, "Tagging posts"), strict=True):
        tagged[batch.day].append(path)
    return tagged

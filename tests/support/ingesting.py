"""Reads a file as the ingest does, without a lake or a gate."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from groundswell.config import load_settings
from groundswell.ingest.batch import Reading
from groundswell.ingest.files import find_files
from groundswell.ingest.spool import read_batches
from groundswell.lake.contracts import contract


@dataclass
class Read:
    posts: pl.DataFrame
    rejects: list[tuple[int, str]]
    notes: Counter

    def __getitem__(self, column):
        return self.posts[column].to_list()

    @property
    def times(self):
        return [f"{time:%Y-%m-%d %H:%M}" for time in self["created_at"]]


def read(content, name="posts.csv", mapping=None, **options):
    """Writes `content` in the working folder, unless it is a path. `options` are settings of `ingest`."""
    path = content
    if not isinstance(content, Path):
        path = Path(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    settings = load_settings(overrides={f"ingest.{key}": value for key, value in options.items()})
    readings = [Reading(file, settings, mapping or {}) for file in find_files([path]).files]
    batches = [batch for reading in readings for batch in read_batches(reading)]
    return Read(
        pl.concat(
            [
                contract("posts").empty(),
                *(contract("posts").conform(batch.posts) for batch in batches if batch.posts is not None),
            ]
        ),
        [row for batch in batches for row in batch.rejects.select("line", "reason").rows()],
        sum((Counter(batch.notes) for batch in batches), Counter()),
    )

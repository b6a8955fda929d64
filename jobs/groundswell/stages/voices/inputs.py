"""Reads what a collection's authors are ranked by."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby

import polars as pl

from groundswell.config.voices import VoiceSettings
from groundswell.hashing import digest, stable_hash
from groundswell.lake import Lake
from groundswell.lake.cache import measured_together
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import without_forgotten
from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.batches import n_bytes, read_in_parts
from groundswell.spooling import packed
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.voices.method.crowd import Crowd, Scene
from groundswell.text.strays import possible_days
from groundswell.times import Period

# Of the files of posts whose coordinates are read at once.
LOCATED_BYTES = 200_000_000


@dataclass(frozen=True)
class Inputs:
    collection: Row
    """Its row in `collections`."""
    member_files: list[LakePath]
    """Oldest first."""

    @property
    def epicentre(self) -> tuple[float, float] | None:
        row = self.collection
        return None if row["latitude"] is None else (row["latitude"], row["longitude"])

    def scene(self) -> Scene:
        row = self.collection
        return Scene(row["start"], Area.of(row["area"]) if row["area"] else None, self.epicentre)


def crowds_of(posts_lake: Lake, collections: Sequence[Inputs], settings: VoiceSettings) -> list[Crowd]:
    from groundswell.stages.voices.method.gathering import columns_needed, gather
    from groundswell.stages.voices.method.places import bear_on

    scenes, files = [each.scene() for each in collections], [path for each in collections for path in each.member_files]
    numbers = pl.Series([n for n, each in enumerate(collections) for _ in each.member_files], dtype=pl.Int32)
    parts = (
        without_forgotten(posts_lake, part.with_columns(crowd=numbers.gather(part["file"])))
        for part in read_in_parts(files, columns_needed(settings.method))
    )
    placed = [each for each, scene in zip(collections, scenes, strict=True) if bear_on(scene, settings.method)]
    days, has_area = {day_of(path) for each in placed for path in each.member_files}, any(s.area for s in scenes)
    posts = StoreTable(posts_lake, "posts")
    near = [path for path in (posts.files() if placed else []) if has_area or day_of(path) in days]
    located = (_located(posts, run) for run in [*packed(near, lambda path: n_bytes([path]), LOCATED_BYTES)] or [[]])
    return gather(scenes, parts, StoreTable(posts_lake, "follows").scan(), located, settings)


def located_by_day(posts_lake: Lake) -> dict[date, int]:
    """A fingerprint of the posts with coordinates, for each day that has any. Only changed days are read."""
    posts = StoreTable(posts_lake, "posts")
    files = {folder: list(own) for folder, own in groupby(posts.files(), lambda path: path.parent)}

    def sums(folders: list[LakePath]) -> list[int]:
        rows = _located(posts, [path for folder in folders for path in files[folder]])
        by_day = rows.select(day=pl.col("created_at").dt.date(), sum=stable_hash(pl.concat_str(pl.all())))
        totals = dict(by_day.group_by("day").sum().collect(engine="streaming").iter_rows())
        return [totals.get(day_of(files[folder][0]), 0) for folder in folders]

    found = measured_together(
        posts_lake, "located", {folder: digest([path.name for path in own]) for folder, own in files.items()}, sums
    )
    return {day_of(files[folder][0]): total for folder, total in found.items() if total}


def _located(posts: StoreTable, files: list[LakePath]) -> pl.LazyFrame:
    """No result table repeats coordinates."""
    return posts.scan(files).select(*KEY, "author", "created_at", "latitude", "longitude").drop_nulls()


def inputs_of(stream: Stream) -> dict[str, Inputs]:
    """Of each collection that has posts."""
    files = ResultTable(stream.lake, "collection_posts").by_name()
    rows = {row["collection"]: row for row in read_table(stream.lake, "collections").to_dicts()}
    dated = {name: _dated(files[name], rows[name]["start"]) for name in sorted(rows.keys() & files.keys())}
    return {name: Inputs(rows[name], own) for name, own in dated.items() if own}


def _dated(files: list[LakePath], start: datetime | None) -> list[LakePath]:
    """Without the days of stray dates."""
    days = possible_days(filter(Period(start).touches, map(day_of, files)))
    return [path for path in files if day_of(path) in days]

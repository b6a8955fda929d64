"""Reads what a collection's authors are ranked by."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from groundswell.config.voices import Method
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import without_forgotten
from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY, PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, day_start
from groundswell.lake.streams import Stream
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.voices.method.crowd import Crowd, Scene
from groundswell.stages.voices.method.ranking import columns_needed
from groundswell.text.strays import possible_days
from groundswell.times import ALL_TIME, DAY, Period

AUTHOR = ["source", "author"]


@dataclass(frozen=True)
class Inputs:
    posts_lake: Lake
    collection: Row
    """Its row in `collections`."""
    member_files: list[Path]
    """Oldest first."""

    @property
    def epicentre(self) -> tuple[float, float] | None:
        row = self.collection
        return None if row["latitude"] is None else (row["latitude"], row["longitude"])

    def crowd(self, method: Method) -> Crowd:
        row = self.collection
        scene = Scene(row["start"], Area.of(row["area"]) if row["area"] else None, self.epicentre)
        posts = without_forgotten(self.posts_lake, self._members(columns_needed(method)))
        follows = StoreTable(self.posts_lake, "follows").scan()
        # Coordinates from outside the collection are only used against an area that somebody drew.
        own_days = Period(day_start(self.member_files[0]), day_start(self.member_files[-1]) + DAY)
        located = PostStore(self.posts_lake).located(ALL_TIME if scene.area else own_days)
        if located.height and not scene.area:
            located = located.join(self._members(KEY), on=KEY, how="semi")
        return Crowd.of(scene, posts, follows, located.drop_nulls("author"))

    def of_members(self, located: pl.DataFrame) -> pl.DataFrame:
        """The located posts that bear on its ranking: its own, or with an area, any by its authors."""
        on = AUTHOR if self.collection["area"] else KEY
        return located.join(self._members(on), on=on, how="semi") if located.height else located

    def _members(self, columns: list[str]) -> pl.DataFrame:
        """Each file is opened once, because the collections stage may swap it meanwhile."""
        days = (pl.scan_parquet(path.read_bytes()) for path in self.member_files)
        return pl.concat(day.select(columns).collect() for day in days)


def inputs_of(stream: Stream) -> dict[str, Inputs]:
    """Of each collection that has posts."""
    files = ResultTable(stream.lake, "collection_posts").by_name()
    rows = {row["collection"]: row for row in read_table(stream.lake, "collections").to_dicts()}
    names = sorted(rows.keys() & files.keys())
    return {name: Inputs(stream.posts_lake, rows[name], _dated(files[name], rows[name]["start"])) for name in names}


def _dated(files: list[Path], start: datetime | None) -> list[Path]:
    """Without the days of stray dates."""
    days = possible_days(filter(Period(start).touches, map(day_of, files)))
    return [path for path in files if day_of(path) in days]

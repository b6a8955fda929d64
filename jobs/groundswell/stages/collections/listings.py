"""What the tasks that make lists of candidates are told: of each collection, and of the run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from groundswell.lake.delta import StoreTable
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.partitions import draft_file
from groundswell.runtime.records import Key
from groundswell.stages.collections.plan import Collection, Plan
from groundswell.stages.collections.state import SIGHTINGS, Day, Made
from groundswell.times import ALL_TIME, DAY, Period, midnight


@dataclass(frozen=True)
class Listing:
    collection: Collection
    made: Made
    """What the collection is to be once this run is published."""
    member_files: list[LakePath]
    """One for each day with members."""
    listed_from: str | None
    """The fingerprint of the sightings that its published lists were made from, if none is lost or forced."""

    @classmethod
    def of(
        cls, plan: Plan, collection: Collection, fresh: Mapping[tuple[str, date], Day], folder: LakePath
    ) -> "Listing":
        name, published = collection.name, ResultTable(plan.stream.lake, "collection_posts")
        days = {day: fresh.get((name, day)) or collection.made.days[day] for day in collection.days}
        files = [
            draft_file(folder, published.name, day, name) if (name, day) in fresh else published.partition(day, name)
            for day, found in days.items()
            if found.n_posts
        ]
        lists = plan.lists(collection, {day: found.n_posts for day, found in days.items()})
        before = collection.made.lists
        record = plan.records.known.get(Key(max(lists), name), {})
        is_whole = lists.keys() == before.keys() and all(before.values())
        return cls(collection, Made(days=days, lists=lists), files, record.get(SIGHTINGS) if is_whole else None)

    @property
    def dated(self) -> Period:
        """Members outside it have stray dates."""
        days = self.collection.dated_days({day: made.n_posts for day, made in self.made.days.items()})
        return Period(midnight(days[0]), midnight(days[-1] + DAY)) if days else ALL_TIME


@dataclass(frozen=True)
class Listings:
    stream: Stream
    by_name: dict[str, Listing]
    post_files: dict[date, list[LakePath]]
    is_admitted: pl.Expr
    folder: LakePath

    def only(self, names: Iterable[str]) -> "Listings":
        return replace(self, by_name={name: self.by_name[name] for name in names})

    @property
    def is_own(self) -> pl.Expr:
        return pl.col("collection").is_in(list(self.by_name))

    def query(self, name: str) -> str | None:
        query: str | None = self.by_name[name].collection.opening["query"]
        return query

    def posts(self, days: Iterable[date]) -> pl.LazyFrame:
        """Members or not, but none that a gate holds."""
        files = [path for day in sorted(set(days)) for path in self.post_files.get(day, [])]
        return StoreTable(self.stream.posts_lake, "posts").scan(files).filter(self.is_admitted)

    def members(self, name: str) -> pl.LazyFrame:
        return StoreTable(self.stream.lake, "collection_posts").scan(self.by_name[name].member_files)

    def found(self, table: str) -> pl.LazyFrame:
        """These collections' rows in a table of what crawls and curators found."""
        return StoreTable(self.stream.lake, table).scan().filter(self.is_own)

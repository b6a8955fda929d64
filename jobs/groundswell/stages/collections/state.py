"""Where the stage's files are, and what the ledger says that they were made from."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date

from pydantic import BaseModel

from groundswell.lake import Lake
from groundswell.paths import LakePath
from groundswell.runtime.records import Key, Record

STAGE = "collections"
SIGHTINGS = "sightings"
"""The input, in the record of a collection's newest list, that stands for all its links and their posts."""


class Day(BaseModel):
    version: str
    n_posts: int
    vocabulary: dict[str, int]


class Made(BaseModel):
    """One collection's published files. Without this record they are simply made again."""

    days: dict[date, Day] = {}
    lists: dict[date, str] = {}
    """The version of each day's candidates."""

    @property
    def n_members(self) -> int:
        return sum(day.n_posts for day in self.days.values())

    def records(self, name: str) -> dict[Key, Record]:
        records = {day: made.model_dump() for day, made in self.days.items()}
        for day, version in self.lists.items():
            records.setdefault(day, {})["list"] = version
        return {Key(day, name): record for day, record in records.items()}


def made_by_name(records: Mapping[Key, Record]) -> dict[str, Made]:
    made = defaultdict[str, Made](Made)
    for (day, name), record in records.items():
        if "version" in record:
            made[name].days[day] = Day.model_validate(record)
        if "list" in record:
            made[name].lists[day] = record["list"]
    return dict(made)


def slice_files(lake: Lake, table: str, collection: str) -> list[LakePath]:
    """Oldest first."""
    return sorted(lake.folder("tables", table).glob(f"date=*/{collection}.parquet"))


def collections_file(lake: Lake) -> LakePath:
    return lake.folder("tables", "collections") / "collections.parquet"

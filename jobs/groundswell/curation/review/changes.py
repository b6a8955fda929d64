"""Changes decisions, and keeps those that they replace. One click, command or sheet is one change.

A change is known by its time. It ends some decisions, which move to `past_decisions`, and makes others.
"""

import getpass
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.curation.review.verdicts import TARGET, stored_decisions
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.times import EPOCH

STANDING, PAST = "decisions", "past_decisions"
KEY = ["collection", "target_key"]
ID_FORMAT = "%Y%m%d-%H%M%S-%f"
CHANGE_ID = re.compile(r"\d{8}-\d{6}-\d{6}")
LONGEST_NAME = 100


def change_id(time: datetime) -> str:
    """No spreadsheet takes it for a number or a date."""
    return f"{time:{ID_FORMAT}}"


def change_time(text: str) -> datetime:
    try:
        return datetime.strptime(text, ID_FORMAT).replace(tzinfo=UTC)
    except ValueError:
        raise InputError(f"{text[:40]!r} does not name a change, as 20130415-190000-000000 does.") from None


@dataclass(frozen=True)
class Record:
    standing: pl.DataFrame
    past: pl.DataFrame

    @classmethod
    def of(cls, lake: Lake) -> "Record":
        standing, past = stored_decisions(lake), stored_decisions(lake, PAST)
        # A change writes `past_decisions` first. If it got no further, the decision still stands.
        return cls(standing, past.join(standing, on=["collection", "stored_key", "decided_at"], how="anti"))

    @property
    def latest(self) -> datetime:
        """The last change that a reader of this record knows of."""
        last: datetime = pl.concat([self.standing["decided_at"], self.past["ended_at"]]).max() or EPOCH  # type: ignore[assignment]
        return last

    def history(self) -> pl.DataFrame:
        """What each change did to each target, oldest first. `decision` is null after a removal."""
        made = pl.concat([self.standing, self.past.select(self.standing.columns)])
        ended = self.past.select(*TARGET, "page_key", "collection", "ended_by", decided_at="ended_at", was="decision")
        # Rows of earlier releases may be several spellings of one target.
        ended = ended.unique([*KEY, "decided_at"])
        rows = made.drop("stored_key").join(ended, on=[*KEY, "decided_at"], how="full", coalesce=True)
        described = (pl.coalesce(name, f"{name}_right") for name in ("kind", "target", "page_key"))
        rows = rows.with_columns(*described, curator=pl.coalesce("curator", "ended_by"))
        return rows.drop("ended_by", "^.*_right$").sort("decided_at", "target", "collection")


@dataclass(frozen=True)
class Change:
    lake: Lake
    before: Record
    time: datetime
    curator: str

    def apply(self, made: pl.DataFrame, removed: pl.DataFrame) -> None:
        """`made` replace the decisions with their keys, and those with the keys of `removed` go."""
        table = StoreTable(self.lake, STANDING)
        ended = self.before.standing.join(pl.concat([made[KEY], removed[KEY]]), on=KEY, how="semi")
        # An earlier release may have stored a decision on the same page under another key.
        ended = ended.with_columns(target_key="stored_key", ended_at=self.time, ended_by=pl.lit(self.curator))
        StoreTable(self.lake, PAST).upsert(ended)
        if made.height:
            table.merge(
                contract(STANDING).conform(made.with_columns(decided_at=self.time, curator=pl.lit(self.curator)))
            )
        if (gone := ended.join(made, on=KEY, how="anti")).height:
            table.remove(gone)


@contextmanager
def changing(lake: Lake, curator: str | None) -> Iterator[Change]:
    """No run takes this lease. Each change is later than the last, whatever the clocks of two machines say."""
    name = curator_name(curator)
    with StoreTable(lake, STANDING).writing():
        before = Record.of(lake)
        yield Change(lake, before, max(datetime.now(UTC), before.latest + timedelta.resolution), name)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def curator_name(given: str | None) -> str:
    name = _login_name() if given is None else " ".join(given.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"A curator's name has 1 to {LONGEST_NAME} printable characters.")
    return name

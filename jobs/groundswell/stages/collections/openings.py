"""Reads and writes the decisions to open and close collections."""

import re
from datetime import UTC, datetime

import polars as pl

from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.choosing import deserving
from groundswell.stages.collections.method.opening import Row, followed
from groundswell.text.queries.query import checked_query

LEASE = "openings"


def following_events(stream: Stream, *, saves: bool) -> list[Row]:
    """Every opening, as the events now make it."""
    with stream.lake.lease(LEASE):
        stored = StoreTable(stream.lake, "openings").scan().collect()
        afterlife = stream.settings.topics.window + stream.settings.events.over_after
        events, aliases, history = (
            read_table(stream.lake, name) for name in ("events", "event_aliases", "event_history")
        )
        window_end = pl.col("window_start") + stream.settings.topics.stride
        deserved = deserving(history, stream.settings.collections).with_columns(opened_at=window_end)
        changed = followed(stored, events, aliases, deserved, stream.settings.collections, afterlife)
        if saves and changed:
            StoreTable(stream.lake, "openings").upsert(changed)
    # As they will be read back, or the next run would take them for changed.
    by_name = {row["collection"]: row for row in [*stored.to_dicts(), *pl.DataFrame(changed, stored.schema).to_dicts()]}
    return [by_name[name] for name in sorted(by_name)]


def open_by_hand(
    lake: Lake, name: str, query: str | None = None, since: datetime | None = None, area: Area | None = None
) -> Row:
    """Opens or reopens a collection. What is not given stays as it was. An event's collection stops following it."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(
            f"'{name}' cannot name a collection. Use up to 64 letters, digits, '_' and '-', which crawlers accept."
        )
    given = {"query": None if query is None else checked_query(query), "since": since, "area": area and area.geojson()}
    with lake.lease(LEASE):
        stored = _stored(lake)
        if twin := next((other for other in stored if other != name and other.lower() == name.lower()), None):
            raise InputError(f"There is a collection '{twin}', and names must differ by more than capitals.")
        fresh = dict.fromkeys(contract("openings").columns) | {"collection": name, "opened_at": datetime.now(UTC)}
        row = stored.get(name, fresh) | {key: value for key, value in given.items() if value}
        row |= {"opened_by": "hand", "until": None, "closed_at": None}
        StoreTable(lake, "openings").upsert([row])
    return row


def close_by_hand(lake: Lake, name: str) -> None:
    with lake.lease(LEASE):
        row = opening(lake, name)
        StoreTable(lake, "openings").upsert([row | {"closed_at": row["closed_at"] or datetime.now(UTC)}])


def opening(lake: Lake, name: str) -> Row:
    stored = _stored(lake)
    if name not in stored:
        raise InputError(f"There is no collection '{name}'. {suggestion(name, stored)}")
    return stored[name]


def exists(lake: Lake, name: str) -> bool:
    return name in _stored(lake)


def _stored(lake: Lake) -> dict[str, Row]:
    return {row["collection"]: row for row in StoreTable(lake, "openings").scan().collect().to_dicts()}

"""Reads and writes the decisions to open and close collections."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

import polars as pl

from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.stages.collections.changes import Curated, read_curated
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.choosing import deserving
from groundswell.stages.collections.method.opening import Row, end_of, followed
from groundswell.stages.collections.remit import within_remit
from groundswell.text.queries.query import checked_query

LEASE = "openings"
TERMS = contract("openings")


def open_collections(stream: Stream, *, saves: bool = False) -> list[Row]:
    return [row for row in following_events(stream, saves=saves) if not end_of(row)]


def following_events(stream: Stream, *, saves: bool) -> list[Row]:
    """Every opening, as the events and the curators' changes now make it."""
    lake, settings = stream.lake, stream.settings
    with lake.lease(LEASE):
        curated, stored = read_curated(lake), _stored(lake)
        events, aliases, history = (read_table(lake, name) for name in ("events", "event_aliases", "event_history"))
        known = _asked_for(curated, stored, events) | stored
        # A dismissed collection keeps its event, which therefore opens no other.
        given = TERMS.frame([_as_followed(row, curated[name]) for name, row in known.items()])
        window_end = pl.col("window_start") + settings.topics.stride
        history, _ = within_remit(stream, history, saves=saves)
        deserved = deserving(history, settings.collections).with_columns(opened_at=window_end)
        afterlife = settings.topics.window + settings.events.over_after
        changed = followed(given, events, aliases, deserved, settings.collections, afterlife)
        # As they will be read back, or the next run would take them for changed.
        for row in TERMS.frame(changed).to_dicts():
            name = row["collection"]
            if name not in known or not curated[name].dismissed_at:
                known[name] = row
            elif known[name]["opened_by"] == "event":
                known[name] = row | {"closed_at": known[name]["closed_at"]}
        if saves:
            StoreTable(lake, "openings").upsert([row for name, row in known.items() if row != stored.get(name)])
    return [_as_curated(known[name], curated[name], known) for name in sorted(known)]


def _asked_for(curated: Mapping[str, Curated], stored: Mapping[str, Row], events: pl.DataFrame) -> dict[str, Row]:
    """The first rows of the collections that curators opened for events. Following the event fills in the rest."""
    rows = {}
    for name, own in curated.items():
        if own.event_id and name not in stored and not own.dismissed_at:
            event = next(iter(events.filter(event_id=own.event_id).to_dicts()), {})
            # If a replay has removed the event, the collection ends as soon as it begins.
            since, last_seen = (event.get(column, own.opened_at) for column in ("onset", "last_seen"))
            rows[name] = dict.fromkeys(TERMS.columns) | {
                "collection": name,
                "opened_by": "event",
                "opened_at": own.opened_at,
                "event_id": own.event_id,
                "since": since,
                "last_seen": last_seen,
                "query": event.get("query"),
            }
    return rows


def _as_followed(row: Row, own: Curated) -> Row:
    """When events merge, a dismissed collection gives way to the other, even if a curator had taken it over."""
    return _dismissed(row, own) | {"opened_by": "event"} if own.dismissed_at else row


def _dismissed(row: Row, own: Curated) -> Row:
    return row | {"closed_at": row["closed_at"] or own.dismissed_at}


def _as_curated(row: Row, own: Curated, others: Mapping[str, Row]) -> Row:
    """Closing a collection closes those that were merged into it."""
    marks = {"title": own.title, "dismissed_at": own.dismissed_at, "part_of": own.part_of}
    closed_at = row["closed_at"] or others.get(own.part_of or "", row)["closed_at"]
    return _dismissed(row | {"closed_at": closed_at}, own) | {name: mark for name, mark in marks.items() if mark}


def check_name(name: str, taken: Iterable[str]) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(
            f"'{name}' cannot name a collection. Use up to 64 letters, digits, '_' and '-', which crawlers accept."
        )
    if twin := next((other for other in taken if other != name and other.lower() == name.lower()), None):
        raise InputError(f"There is a collection '{twin}', and names must differ by more than capitals.")


def open_by_hand(
    lake: Lake, name: str, query: str | None = None, since: datetime | None = None, area: Area | None = None
) -> Row:
    """Opens or reopens a collection. What is not given stays as it was. An event's collection stops following it."""
    given = {"query": None if query is None else checked_query(query), "since": since, "area": area and area.geojson()}
    with lake.lease(LEASE):
        stored = _stored(lake)
        check_name(name, stored)
        fresh = dict.fromkeys(TERMS.columns) | {"collection": name, "opened_at": datetime.now(UTC)}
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

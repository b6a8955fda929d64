"""Opens a collection for each event that earned one, and keeps it pointing at that event."""

import hashlib
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl
from anyascii import anyascii

from groundswell.config.collections import CollectionSettings

Row = dict[str, Any]
FOREVER = datetime.max.replace(tzinfo=UTC)
LONGEST_SLUG = 40
DISPLACING_RATIO = 2


def followed(
    openings: pl.DataFrame,
    events: pl.DataFrame,
    aliases: pl.DataFrame,
    deserved: pl.DataFrame,
    settings: CollectionSettings,
    afterlife: timedelta,
) -> list[Row]:
    """The new and changed rows of `openings`. A collection ends `afterlife` after its event was last seen.

    `deserved` has the row of `event_history` with which each event earned a collection, in order, with `opened_at`.
    """
    by_id = {event["event_id"]: event for event in events.to_dicts()}
    by_id |= {old: by_id[new] for old, new in aliases.iter_rows() if new in by_id}
    survivors = {own: by_id.get(event["merged_into"], event) for own, event in by_id.items()}
    earned = _earned(deserved, by_id, survivors)
    before = openings.filter(opened_by="event").sort("opened_at", "since", "collection").to_dicts()
    adopted = {survivors[own]["event_id"] for own in openings.filter(opened_by="hand")["event_id"] if own in by_id}
    rows, n_open = [], Counter(adopted)
    for row in before:
        event = survivors.get(row["event_id"], {})
        place, own = n_open[whole := event.get("event_id")], earned.get(whole, [])
        n_open[whole] += 1
        if event and not place:
            rows.append(row | _course(event, afterlife) | {"opened_at": [*own, row][0]["opened_at"]})
        elif place < len(own):
            rows.append(row | _until_merged(own[place], by_id, whole))
        else:
            # Its posts so far, and what was decided about its links, stay under its name.
            rows.append(row | {"merged_into": whole, "until": row["until"] or row["last_seen"] + afterlife})
    names = set(openings["collection"].str.to_lowercase())
    for whole in sorted(earned.keys() - adopted, key=lambda own: (-by_id[own]["strength"], own)):
        for place, then in list(enumerate(earned[whole]))[n_open[whole] :]:
            course = _until_merged(then, by_id, whole) if place else _course(by_id[whole], afterlife)
            row = dict.fromkeys(openings.columns) | course
            if _most_open(rows, row) >= settings.max_open and (
                row["until"] or not _made_room(rows, by_id[whole], by_id)
            ):
                break
            names.add(name := _name(by_id[then["event_id"]] | {"query": then["query"]}, names))
            rows.append(row | {"collection": name, "opened_by": "event", "opened_at": then["opened_at"]})
    unchanged = {row["collection"]: row for row in before}
    return [row for row in rows if row != unchanged.get(row["collection"])]


def _earned(deserved: pl.DataFrame, by_id: dict[str, Row], survivors: dict[str, Row]) -> dict[str | None, list[Row]]:
    """For each standing event, the collections that hourly runs open for it and for those that merged into it.

    The first follows the event. A later one opens only before the two merge, and lasts `until` then.
    """
    earned: dict[str | None, list[Row]] = {}
    for then in deserved.filter(pl.col("event_id").is_in(list(by_id))).to_dicts():
        own = earned.setdefault(survivors[then["event_id"]]["event_id"], [])
        merges = (by_id[each["event_id"]]["merged_at"] for each in (then, *own[:1]))
        until = max(filter(None, merges), default=FOREVER)
        if not own or then["window_start"] < until:
            own.append(then | {"until": until})
    return earned


def end_of(opening: Row) -> datetime | None:
    return min(filter(None, (opening["until"], opening["closed_at"])), default=None)


def _course(event: Row, afterlife: timedelta) -> Row:
    kept = {name: event[name] for name in ("event_id", "label", "query", "last_seen", "latitude", "longitude")}
    until = event["last_seen"] + afterlife if event["state"] == "over" else None
    return kept | {"since": event["onset"], "until": until, "merged_into": None}


def _until_merged(then: Row, events: dict[str, Row], whole: str | None) -> Row:
    kept = {name: then[name] for name in ("event_id", "label", "query", "latitude", "longitude", "opened_at", "until")}
    return kept | {"since": events[then["event_id"]]["onset"], "last_seen": then["window_start"], "merged_into": whole}


def _made_room(rows: list[Row], event: Row, events: dict[str, Row]) -> bool:
    """Closes the weakest open collection for a much stronger event, so that chatter cannot shut out a disaster."""
    still_open = [(events[row["event_id"]]["strength"], place) for place, row in enumerate(rows) if not end_of(row)]
    if not still_open or event["strength"] < DISPLACING_RATIO * min(still_open)[0]:
        return False
    weakest = rows[min(still_open)[1]]
    weakest["closed_at"] = max(event["last_seen"], weakest["last_seen"])
    return True


def _most_open(rows: list[Row], new: Row) -> int:
    """The most collections that are open together at any time in the new one's life."""
    spans = [(row["since"], end_of(row) or FOREVER) for row in rows]
    spans = [
        (max(start, new["since"]), end)
        for start, end in spans
        if start < (end_of(new) or FOREVER) and new["since"] < end
    ]
    return max((sum(start <= time < end for start, end in spans) for time, _ in spans), default=0)


def _name(event: Row, taken: set[str]) -> str:
    """Made of what every crawler takes in a collection's name."""
    plain = re.sub("['`]", "", anyascii(event["query"])).lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain))[:LONGEST_SLUG].strip("-")
    name = f"{event['onset']:%Y-%m-%d}-{slug or 'event'}"
    return f"{name}-{hashlib.sha256(event['event_id'].encode()).hexdigest()[:6]}" if name in taken or not slug else name

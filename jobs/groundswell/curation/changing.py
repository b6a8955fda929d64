"""Opens a collection for an event, and dismisses, merges, renames or describes one. Nothing here waits for a run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from groundswell.config import Settings
from groundswell.curation.review.changes import curator_name
from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import open_for_reading, read_table
from groundswell.stages.collections.changes import TABLE, Curated, curated_by, in_force
from groundswell.stages.collections.method.opening import Row, name_for
from groundswell.stages.collections.openings import check_name

LONGEST_TEXT = 4_000
RESTORED = "It is no longer dismissed."


@dataclass(frozen=True)
class Change:
    collection: str
    number: int
    effect: str
    """What it does, for the curator."""

    def __str__(self) -> str:
        return f"'{self.collection}': {self.effect}"


def open_event(
    settings: Settings, event_id: str, name: str | None = None, *, by: str | None = None, seen: int | None = None
) -> Change:
    """The collection follows the event, as if the event had earned it. A dismissed one is opened again."""
    with _changing(settings, by) as log:
        events = {row["event_id"]: row for row in read_table(log.lake, "events").to_dicts()}
        events |= {old: events[new] for old, new in read_table(log.lake, "event_aliases").rows() if new in events}
        if event_id not in events:
            raise InputError(f"There is no event {event_id[:100]!r}. `groundswell show events` lists them.")
        wholes = {own: event["merged_into"] or event["event_id"] for own, event in events.items()}
        event = events[wholes[event_id]]
        own = [other for other, followed in log.events.items() if wholes.get(followed or "") == event["event_id"]]
        if standing := [other for other in own if not log.curated[other].dismissed_at]:
            raise InputError(f"The event has a collection already: '{standing[0]}'.")
        if own:
            if name not in (None, *own):
                raise InputError(f"The event has the dismissed collection '{own[0]}'. Open it under that name.")
            log.current(name or own[0], seen)
            return log.add(name or own[0], "open", RESTORED)
        name = name or name_for(event, {other.lower() for other in log.events})
        if name in log.events:
            raise InputError(f"There is a collection '{name}' already. Choose another name.")
        check_name(name, log.events)
        effect = f"It follows the event '{event['label']}'. The next run gathers its posts and links."
        return log.add(name, "open", effect, event_id=event["event_id"])


def restore(settings: Settings, name: str, *, by: str | None = None, seen: int | None = None) -> Change:
    """Opens a dismissed collection again, on its own."""
    with _changing(settings, by) as log:
        if not log.current(name, seen).dismissed_at:
            raise InputError(f"'{name}' is not dismissed.")
        return log.add(name, "open", RESTORED)


def dismiss(settings: Settings, name: str, *, by: str | None = None, seen: int | None = None) -> Change:
    """Withdraws a collection. With `seen`, its `n_changes` as the curator saw them, a newer change stops this one."""
    with _changing(settings, by) as log:
        log.standing(name, seen)
        effect = "It takes no more posts, and the next export retracts the seeds that were handed over."
        return log.add(name, "dismiss", effect)


def merge(settings: Settings, name: str, into: str, *, by: str | None = None, seen: int | None = None) -> Change:
    """`name` goes on gathering, and its seeds and decisions count as those of `into`."""
    with _changing(settings, by) as log:
        if whole := log.standing(name, seen).part_of:
            raise InputError(f"'{name}' is part of '{whole}' already. Undo that first.")
        whole = log.standing(into, None).part_of or into
        if whole == name:
            raise InputError(f"'{name}' cannot be merged into itself, or into a part of itself.")
        return log.add(name, "merge", f"From the next export on, its seeds are listed in '{whole}'.", part_of=into)


def rename(settings: Settings, name: str, title: str, *, by: str | None = None, seen: int | None = None) -> Change:
    """Sets the title that people read. An empty one gives back the label. Folders and decisions keep the name."""
    with _changing(settings, by) as log:
        log.current(name, seen)
        title = _tidied(title)
        return log.add(name, "rename", f"Its title is '{title}'." if title else "It has no title.", title=title)


def describe(
    settings: Settings,
    name: str,
    *,
    description: str | None = None,
    curator: str | None = None,
    subjects: Sequence[str] | None = None,
    rights: str | None = None,
    by: str | None = None,
    seen: int | None = None,
) -> Change:
    """What is None stays as it was, and what is empty is cleared. `curator` is published, and `by` is not."""
    texts = {"description": description, "curator": curator, "rights": rights}
    given: Row = {key: _tidied(text) for key, text in texts.items() if text is not None}
    if subjects is not None:
        headings = map(_tidied, [subjects] if isinstance(subjects, str) else subjects)
        given["subjects"] = list(dict.fromkeys(filter(None, headings)))
    if not given:
        raise InputError("Give a description, a curator, subjects or rights.")
    with _changing(settings, by) as log:
        log.current(name, seen)
        return log.add(name, "describe", "The next export has this in its manifest and its Archive-It sheet.", **given)


def undo(
    settings: Settings, name: str, number: int | None = None, *, by: str | None = None, seen: int | None = None
) -> Change:
    """Takes back the change `number`, by default the latest that is in force. An undone opening dismisses."""
    with _changing(settings, by) as log:
        log.current(name, seen)
        changes = in_force(log.rows.filter(collection=name).sort("number").to_dicts())
        if not (meant := [change for change in changes if number in (None, change["number"])]):
            raise InputError(f"'{name}' has no change{f' {number}' * bool(number)} to undo.")
        effect = "Change {number} is undone: {action}, by {changed_by}.".format_map(meant[-1])
        return log.add(name, "undo", effect, undoes=meant[-1]["number"])


def history(settings: Settings, name: str | None = None) -> pl.DataFrame:
    """The rows of `collection_changes`, oldest first, with `is_undone`."""
    log = _Log(open_for_reading(settings), "")
    if name is not None:
        log.current(name, None)
    rows = log.rows if name is None else log.rows.filter(collection=name)
    undone = rows.drop_nulls("undoes").select("collection", number="undoes", is_undone=True)
    rows = rows.join(undone, on=["collection", "number"], how="left", maintain_order="left")
    return rows.with_columns(pl.col("is_undone").fill_null(False))


class _Log:
    def __init__(self, lake: Lake, by: str) -> None:
        self.lake, self.by = lake, by
        self.rows, self.openings = read_table(lake, TABLE), read_table(lake, "openings")
        self.curated = curated_by(self.rows, self.openings)
        opened = self.openings.select("collection", pl.coalesce("merged_into", "event_id"))
        self.events: dict[str, str | None] = dict.fromkeys(read_table(lake, "collections")["collection"])
        self.events |= {name: own.event_id for name, own in self.curated.items()} | dict(opened.rows())

    def current(self, name: str, seen: int | None) -> Curated:
        if name not in self.events:
            raise InputError(f"There is no collection {name[:100]!r}. {suggestion(name, self.events)}")
        if seen is not None and (newer := self.rows.filter(pl.col("number") > seen, collection=name)).height:
            what = "{action}, by {changed_by} at {changed_at:%Y-%m-%d %H:%M} UTC".format_map(newer.to_dicts()[-1])
            raise InputError(f"Nothing was recorded, because '{name}' has changed since you saw it: {what}.")
        return self.curated[name]

    def standing(self, name: str, seen: int | None) -> Curated:
        if (own := self.current(name, seen)).dismissed_at:
            raise InputError(f"'{name}' is dismissed. `groundswell collect {name} --history` says by whom.")
        return own

    def add(self, name: str, action: str, effect: str, **details: object) -> Change:
        number = self.curated[name].n_changes + 1
        stamp = {"changed_at": datetime.now(UTC), "changed_by": self.by, "collection": name, "number": number}
        row = contract(TABLE).frame([stamp | {"action": action} | details])
        # Undoing a change can bring back an older merge, which others have been made around since.
        after = curated_by(pl.concat([self.rows, row]), self.openings)
        if (whole := after[name].part_of) and after[whole].part_of:
            raise InputError(f"That would make '{name}' a part of itself. Undo the merge of '{whole}' first.")
        table = StoreTable(self.lake, TABLE)
        with table.writing():
            table.append(row)
        return Change(name, number, effect)


@contextmanager
def _changing(settings: Settings, by: str | None) -> Iterator[_Log]:
    lake = open_for_reading(settings)
    with lake.lease(f"{TABLE}-log"):
        yield _Log(lake, curator_name(by))


def check_texts(*texts: str | None) -> None:
    if (longest := max(len(text or "") for text in texts)) > LONGEST_TEXT:
        raise InputError(f"A text may have {LONGEST_TEXT:,} characters, and one has {longest:,}.")


def _tidied(text: str) -> str:
    """One line, since control characters would break the XML of a sheet."""
    check_texts(text)
    return " ".join("".join(char if char.isprintable() or char in "\u200c\u200d" else " " for char in text).split())

"""Jetstream's events: Bluesky posts, their deletions, and accounts that end or opt out."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from groundswell.sources.bluesky.records import (
    MICROSECONDS,
    POST,
    PROFILE,
    ROW,
    SOURCE,
    Record,
    Row,
    is_withheld,
    row_of,
    with_posts,
)
from groundswell.sources.records.documents import Lines, Part, is_json, parsed, reject_line
from groundswell.sources.records.harvest import BROKEN, MALFORMED, NOT_POSTS, Basket, Count, Harvest, seconds, table_of

# An account in one of these states is still public. Only its host is having trouble.
PASSING_STATES = ("desynchronized", "throttled")


class _Account(Part):
    active: bool
    status: str | None = None


class _Envelope(Part):
    """Version 1 puts a commit's fields in `commit`. Version 2 puts them, with all the others, in `payload`."""

    did: str = ""
    time_us: Count | None = None
    commit: "_Envelope | None" = None
    collection: str | None = None
    payload: "_Envelope | None" = None
    time: str = ""
    witnessed: str | None = msgspec.field(name="witnessedAt", default=None)

    def seen_us(self) -> int:
        return self.time_us or round(seconds(self.witnessed or self.time) * MICROSECONDS)


class _Event(_Envelope):
    commit: "_Event | None" = None
    payload: "_Event | None" = None
    operation: str | None = None
    rkey: str = ""
    record: Record | None = None
    account: _Account | None = None


class Heading(NamedTuple):
    time_us: int = 0
    """When Jetstream saw the event. 0 if it does not say."""
    did: str = ""
    is_post: bool = False


_decode_event, _decode_envelope = msgspec.json.Decoder(_Event).decode, msgspec.json.Decoder(_Envelope).decode


def harvest(lines: Lines) -> Harvest:
    """Jetstream events of either version. A day has millions, so this loop is kept flat."""
    basket, rows, n_others = Basket(), list[Row](), 0
    for line, text in lines:
        try:
            event = _decode_event(text)
        except MALFORMED:
            basket.line = line
            if not (mended := _second_try(text, basket)):
                continue
            event = mended
        event = event.payload or event
        commit = event.commit or event
        try:
            if commit.collection == POST and commit.record:
                rows.append(row_of(line, event.time_us or event.seen_us(), event.did, commit.rkey, commit.record))
            elif commit.collection not in (POST, PROFILE, None) or not _take_removal(event, commit, basket):
                n_others += 1
        except MALFORMED as error:
            basket.line = line
            basket.reject(BROKEN, error)
    basket.skipped[NOT_POSTS] += n_others
    return with_posts(basket.harvest(), table_of(rows, ROW))


def heading(text: bytes) -> Heading:
    """What an event is about, even if its record is broken."""
    with suppress(*MALFORMED):
        event: _Envelope = parsed(text, _decode_envelope)
        event = event.payload or event
        return Heading(event.seen_us(), event.did, (event.commit or event).collection == POST)
    return Heading()


def _second_try(text: bytes, basket: Basket) -> _Event | None:
    try:
        event: _Event = parsed(text, _decode_event)
    except (msgspec.DecodeError, RecursionError) as error:
        # Other applications' records may use a post's field names for anything.
        if is_json(text) and f'"{POST}"'.encode() not in text:
            basket.skipped[NOT_POSTS] += 1
        else:
            reject_line(basket, text, error)
        return None
    return event


def _take_removal(event: _Event, commit: _Event, basket: Basket) -> bool:
    if commit.collection == POST and commit.operation == "delete":
        basket.delete(SOURCE, f"at://{event.did}/{POST}/{commit.rkey}")
    elif event.account and not event.account.active and event.account.status not in PASSING_STATES:
        basket.remove_author(SOURCE, event.did, datetime.fromtimestamp(event.seen_us() / MICROSECONDS, UTC))
    elif commit.record and commit.record.labels and is_withheld({"labels": commit.record.labels.get("values")}):
        basket.remove_author(SOURCE, event.did, datetime.now(UTC))
    else:
        return False
    return True

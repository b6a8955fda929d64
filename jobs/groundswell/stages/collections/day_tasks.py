"""Finds the members of every collection on a run of days. The posts are read once for all, and never held whole."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl

from groundswell import spooling
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence
from groundswell.lake.posts import AMBIENT, KEY
from groundswell.lake.results import ResultTable
from groundswell.paths import LakePath
from groundswell.runtime.batches import read_in_parts
from groundswell.runtime.spilling import spilled
from groundswell.spooling import Spool, compacted, in_order, in_slices, on_disk, stretches
from groundswell.stages.collections.drafts import write_drafts
from groundswell.stages.collections.links.sightings import BY_AUTHOR
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.classes import hashed
from groundswell.stages.collections.method.membership import (
    REASONS,
    Circumstances,
    Membership,
    asked_words,
    event_members,
    members,
)
from groundswell.stages.collections.method.postings import NO_ROWS, union
from groundswell.stages.collections.method.terms import Terms
from groundswell.stages.collections.plan import Collection
from groundswell.stages.collections.spells import by_voices
from groundswell.stages.collections.state import Day
from groundswell.text.places import geocode
from groundswell.text.queries.query import Query
from groundswell.text.tags.arrays import Flags, Ints, spans
from groundswell.times import DAY, Period, midnight

Times = tuple[np.datetime64, np.datetime64]


@dataclass(frozen=True)
class DayWork:
    day: date
    collections: list[Collection]
    worded: dict[str, str]
    """The queries, by name, of those that need the posts' words."""
    reach: list[date]
    """With the day before, if any collection has a query: it also teaches the vocabulary."""


@dataclass(frozen=True)
class DayTask:
    lake: Lake
    days: list[DayWork]
    files: Mapping[date, list[LakePath]]
    """Of the days within reach, oldest first."""
    tagged: Mapping[date, list[LakePath]]
    n_posts: int
    is_admitted: pl.Expr
    folder: LakePath


def find_members(task: DayTask) -> tuple[dict[tuple[str, date], Day], list[Evidence]]:
    posts, days, found = _Posts(task), {}, []
    for work in task.days:
        for collection, own in zip(work.collections, posts.memberships(work), strict=True):
            found.append(own)
            made = Day(version=collection.days[work.day], n_posts=len(own.rows), vocabulary=own.vocabulary)
            days[collection.name, work.day] = made
    owners = np.repeat(np.arange(len(found), dtype=np.uint32), [len(own.rows) for own in found])
    rows, reasons = np.concatenate([own.rows for own in found]), np.concatenate([own.reasons for own in found])
    chosen = pl.DataFrame({"row": rows.astype(np.uint32), "owner": owners, "reason": reasons}).sort("row")
    whole = _whole(posts.scan, chosen, pl.Series([name for name, _ in days]))
    del posts, found, owners, rows, reasons
    return days, write_drafts("collection_posts", in_order(whole, ["owner", "created_at", "id", "source"]), task.folder)


def _whole(posts: pl.LazyFrame, chosen: pl.DataFrame, names: pl.Series) -> Iterator[pl.DataFrame]:
    """A row for each chosen post and collection. Only the stretches of posts that have any are read."""
    columns = [name for name in contract("collection_posts").columns if name in contract("posts").columns]
    for _, rows in chosen.group_by(part=pl.col("row") // spooling.ROWS_A_SLICE, maintain_order=True):
        first, last = rows["row"][[0, -1]]
        part = posts.select(columns).slice(first, last + 1 - first).collect()
        for own in rows.iter_slices(spooling.ROWS_A_SLICE):
            labels = {"collection": names.gather(own["owner"]), "matched_by": pl.Series(REASONS).gather(own["reason"])}
            yield compacted(part[own["row"] - first].with_columns(own["owner"], **labels))


class _Posts:
    """A few numbers for each post wait on disk, by its row. Other columns are read when a collection needs them."""

    def __init__(self, task: DayTask) -> None:
        self.task, via, replies = task, pl.col("via"), Spool[pl.DataFrame]()
        files = [path for own in task.files.values() for path in own]
        self.scan = StoreTable(task.lake, "posts").scan(files).with_row_index("row")
        flags = {"is_admitted": task.is_admitted, "is_ambient": via == AMBIENT, "is_by_author": via.is_in(BY_AUTHOR)}

        def read(span: slice) -> pl.DataFrame:
            part = self._of_span(span).select("row", hashed("id"), hashed("reply_to"), "created_at", **flags).collect()
            replies.append(part.select("reply_to", "row").drop_nulls())
            return part.drop("reply_to", "row")

        self.facts = on_disk(map(read, stretches(0, task.n_posts)))
        self.replies = on_disk(chain([replies[0].clear()], in_order(replies, ["reply_to"])))

        def rows_by(column: str, keys: pl.DataFrame) -> dict[str, Ints]:
            parts = stretches(0, task.n_posts if keys.height else 0)
            ids = (pl.DataFrame({"id": self.facts["id"][span]}).with_row_index("row", span.start) for span in parts)
            rows = pl.concat(part.join(keys, on="id") for part in ids).group_by(column).agg("row")
            return {name: own.to_numpy() for name, own in zip(rows[column], rows["row"], strict=True)}

        threads = StoreTable(task.lake, "found_posts").scan().filter(relation="reply")
        self.rows_of_threads = rows_by("collection", threads.select("collection", hashed("id")).collect())
        ids = sorted({event for work in task.days for each in work.collections for event in each.event_ids})
        period = Period(midnight(task.days[0].reach[0]), midnight(task.days[-1].day + DAY))
        of_events = ResultTable(task.lake, "event_posts").files(period) if ids else []
        parts = [
            part.filter(pl.col("event_id").is_in(ids)).select(pl.col("event_id").cast(pl.Enum(ids)), hashed("id"))
            for part in read_in_parts(of_events, ["event_id", *KEY])
        ]
        self.rows_of_event = rows_by("event_id", pl.concat(parts)) if parts else {}

    def memberships(self, work: DayWork) -> Iterator[Membership]:
        """Each collection's members of the day."""
        start, _, stop = edges = np.array([work.reach[0], work.day, work.day + DAY], "datetime64[us]")
        # Each day has its own files, so its posts are consecutive.
        first, today, end = self.facts["created_at"].searchsorted(edges).tolist()
        batches = [path for day in work.reach for path in self.task.tagged.get(day, [])]
        queries, terms = Query.of_all(work.worded.values()), None
        if queries and batches:
            terms = Terms.joined(map(spilled, batches))
            terms.look_up(word for query in queries.values() for word in asked_words(query))

        @lru_cache(maxsize=4)
        def terms_in(times: Times) -> Terms | None:
            """Most collections of a day share them."""
            return terms and terms.of_posts(self._are_in(span, times) for span in stretches(first, end))

        for collection in work.collections:
            period, query = collection.period, collection.opening["query"]
            since = max(_plain(period.start), start) if period.start else start
            times = since, min(_plain(period.end), stop) if period.end else stop
            if not query:
                # What another collection's voices say besides is no part of the stream.
                is_said = (
                    self._are_in(span, times) & ~self.facts["is_by_author"][span] for span in stretches(first, end)
                )
                rows = np.flatnonzero(np.concatenate(list(is_said)))
                chosen = Membership(rows, np.full(len(rows), REASONS.index("stream"), np.uint8), {})
            elif collection.name in work.worded and (own := terms_in(times)) and own.n_posts:
                known = self._circumstances(collection, slice(first, end), times)
                chosen = members(own, queries[query], known, terms_in((start, since)) or own)
            else:
                chosen = event_members(self._circumstances(collection, slice(first, end), times))
            rows = first + chosen.rows
            yield Membership(rows[rows >= today], chosen.reasons[rows >= today], chosen.vocabulary)

    def _are_in(self, rows: Ints | slice, times: Times) -> Flags:
        posted = self.facts["created_at"][rows]
        is_in: Flags = self.facts["is_admitted"][rows] & (posted >= times[0]) & (posted < times[1])
        return is_in

    def _circumstances(self, collection: Collection, span: slice, times: Times) -> Circumstances:
        """Of the span's posts within these times. Their rows count from its start."""

        def within(*sets: Ints) -> Ints:
            rows = union(*sets)
            return rows[self._are_in(rows, times)] - int(span.start)

        def replies_to(rows: Ints) -> Ints:
            ids, answered = self.facts["id"][span][rows], self.replies["reply_to"]
            starts, ends = answered.searchsorted(ids), answered.searchsorted(ids, "right")
            return within(self.replies["row"][spans(starts, ends - starts)])

        area, spells, is_ambient = collection.opening["area"], collection.spells, self.facts["is_ambient"][span]
        return Circumstances(
            replies_to,
            is_tracked=is_ambient if collection.event_ids else np.broadcast_to(False, len(is_ambient)),
            of_event=within(*(self.rows_of_event.get(each, NO_ROWS) for each in collection.event_ids)),
            in_area=within(self._rows_in_area(span, area)) if area else NO_ROWS,
            in_threads=within(self.rows_of_threads.get(collection.name, NO_ROWS)),
            by_voices=within(self._rows_by_voices(span, spells)) if spells.height else NO_ROWS,
        )

    def _of_span(self, span: slice) -> pl.LazyFrame:
        return self.scan.slice(span.start, span.stop - span.start)

    def _rows_by_voices(self, span: slice, spells: pl.DataFrame) -> Ints:
        return by_voices(self._of_span(span), spells).select("row").collect(engine="streaming")["row"].to_numpy()

    def _rows_in_area(self, span: slice, geojson: str) -> Ints:
        """By a post's own coordinates, else by the place in its author's profile."""
        area, rows, axes = Area.of(geojson), [NO_ROWS], ("latitude", "longitude")
        for scan in in_slices(self._of_span(span)):
            places = scan.select("row", *axes, "author_location").collect()
            profiles = geocode(places["author_location"]) if places["author_location"].count() else places
            rows.append(places["row"].to_numpy()[area.holds(*(places[own].fill_null(profiles[own]) for own in axes))])
        return np.concatenate(rows)


def _plain(time: datetime) -> np.datetime64:
    return np.datetime64(time.astimezone(UTC).replace(tzinfo=None), "us")

"""Finds one day's members of every collection that needs them. The posts are read once for all."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence, evidence
from groundswell.lake.posts import AMBIENT, KEY
from groundswell.lake.results import ResultTable, read_results, write_slice
from groundswell.runtime.spilling import spilled
from groundswell.stages.collections.links.sightings import BY_AUTHOR
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.classes import parent_rows
from groundswell.stages.collections.method.membership import Circumstances, Membership, event_members, members
from groundswell.stages.collections.method.terms import Terms
from groundswell.stages.collections.plan import Collection
from groundswell.stages.collections.spells import by_voices
from groundswell.stages.collections.state import Day, staged_file
from groundswell.text.places import geocode
from groundswell.text.queries.literals import literals_in
from groundswell.text.queries.query import Query
from groundswell.text.tags.arrays import Flags, Ints
from groundswell.times import DAY, Period, midnight


@dataclass(frozen=True)
class DayTask:
    lake: Lake
    day: date
    files: list[Path]
    """With those of the day before, if any collection has a query: they also teach the vocabulary."""
    tagged: list[Path]
    """The same posts' batches, if any collection needs their words."""
    collections: list[Collection]
    is_admitted: pl.Expr
    folder: Path


def find_members(task: DayTask) -> tuple[list[Day], list[Evidence]]:
    posts = StoreTable(task.lake, "posts").scan(task.files).with_row_index("row")
    found = _memberships(task, posts)
    wanted = pl.Series(np.unique(np.concatenate([each.rows for each in found])), dtype=pl.get_index_type())
    whole = posts.filter(pl.col("row").is_in(wanted.implode())).collect(engine="streaming")
    whole = whole.sort("created_at", "id", "source")
    rows, whole = whole["row"].to_numpy(), contract("collection_posts").conform(whole)
    days, proofs = [], []
    for collection, taken in zip(task.collections, found, strict=True):
        if len(taken.rows):
            is_member = np.isin(rows, taken.rows)
            reasons = taken.matched_by.gather(np.searchsorted(taken.rows, rows[is_member]))
            own = whole.filter(is_member).with_columns(collection=pl.lit(collection.name), matched_by=reasons)
            write_slice(own, staged_file(task.folder, "collection_posts", collection.name, task.day))
            proofs.append(evidence("collection_posts", own))
        days.append(Day(version=collection.days[task.day], n_posts=len(taken.rows), vocabulary=taken.vocabulary))
    return days, proofs


def needs_words(collection: Collection, *, has_fetched: bool) -> bool:
    """An event has judged the stream's own posts already, but not those that were fetched on purpose."""
    return bool(collection.opening["query"] and (has_fetched or collection.spells.height or not collection.event_ids))


@dataclass(frozen=True)
class _Outline:
    """What every collection asks of the posts, by their rows. Other columns are read when a collection needs them."""

    times: NDArray[np.datetime64]
    is_admitted: Flags
    is_ambient: Flags
    is_by_author: Flags
    parents: Ints
    rows_of_event: dict[str, list[int]]
    rows_of_threads: dict[str, list[int]]
    """Those that were fetched as replies, by collection."""

    def rows_in(self, period: Period) -> Ints:
        has_begun = self.times >= _plain(period.start) if period.start else True
        has_not_ended = self.times < _plain(period.end) if period.end else True
        return np.flatnonzero(self.is_admitted & has_begun & has_not_ended)


def _plain(time: datetime) -> np.datetime64:
    return np.datetime64(time.astimezone(UTC).replace(tzinfo=None), "us")


def _outline(task: DayTask, posts: pl.LazyFrame) -> _Outline:
    via = pl.col("via")
    flags = {"is_admitted": task.is_admitted, "is_ambient": via == AMBIENT, "is_by_author": via.is_in(BY_AUTHOR)}
    known = posts.select("row", *KEY, "reply_to", "created_at", **flags).collect()

    def rows_by(column: str, keys: pl.DataFrame) -> dict[str, list[int]]:
        return dict(known.join(keys, on=KEY).group_by(column).agg("row").iter_rows()) if keys.height else {}

    replies = StoreTable(task.lake, "found_posts").scan().filter(relation="reply").select(*KEY, "collection").collect()
    ids = [event_id for collection in task.collections for event_id in collection.event_ids]
    period = Period(midnight(task.day - DAY), midnight(task.day + DAY))
    of_events = read_results("event_posts", ResultTable(task.lake, "event_posts").files(period) if ids else [])
    return _Outline(
        known["created_at"].to_numpy(),
        **{name: known[name].to_numpy() for name in flags},
        parents=parent_rows(known),
        rows_of_event=rows_by("event_id", of_events.filter(pl.col("event_id").is_in(ids))),
        rows_of_threads=rows_by("collection", replies),
    )


def _memberships(task: DayTask, posts: pl.LazyFrame) -> list[Membership]:
    """Each collection's members of the day, by their rows in `posts`."""
    outline, found = _outline(task, posts), []
    queries = [each.opening["query"] or "" for each in task.collections] if task.tagged else []
    literals = {word for query in queries for word in Query.of(query).literals}
    terms = Terms.joined(list(map(spilled, task.tagged)), literals_in(posts, literals)) if task.tagged else None
    for collection in task.collections:
        rows, query = outline.rows_in(collection.period), collection.opening["query"]
        if not query or not len(rows):
            # What another collection's voices say besides is no part of the stream.
            rows = rows[~outline.is_by_author[rows]]
            chosen = Membership(np.arange(len(rows)), pl.repeat("stream", len(rows), eager=True), {})
        elif terms and needs_words(collection, has_fetched=not outline.is_ambient.all()):
            known = _circumstances(collection, posts, outline, rows)
            earlier = outline.rows_in(Period(None, collection.period.start or midnight(date.min)))
            chosen = members(terms.of_rows(rows), Query.of(query), known, terms.of_rows(earlier))
        else:
            chosen = event_members(_circumstances(collection, posts, outline, rows))
        rows = rows[chosen.rows]
        is_of_day = outline.times[rows] >= np.datetime64(task.day)
        found.append(Membership(rows[is_of_day], chosen.matched_by.filter(is_of_day), chosen.vocabulary))
    return found


def _circumstances(collection: Collection, posts: pl.LazyFrame, outline: _Outline, rows: Ints) -> Circumstances:
    """Of the posts in `rows`."""
    # The extra place is that of -1, which is no parent.
    places, spells = np.full(len(outline.times) + 1, -1), collection.spells
    places[rows] = np.arange(len(rows))
    voiced = by_voices(posts, spells).select("row").collect(engine="streaming")["row"] if spells.height else None
    return Circumstances(
        is_events=np.isin(rows, [row for each in collection.event_ids for row in outline.rows_of_event.get(each, [])]),
        is_tracked=outline.is_ambient[rows] & bool(collection.event_ids),
        is_in_area=_in_area(posts, rows, collection.opening["area"]),
        is_in_thread=np.isin(rows, outline.rows_of_threads.get(collection.name, [])),
        parents=places[outline.parents[rows]],
        is_by_voice=None if voiced is None else np.isin(rows, voiced),
    )


def _in_area(posts: pl.LazyFrame, rows: Ints, geojson: str | None) -> Flags:
    """By a post's own coordinates, else by the place in its author's profile."""
    if geojson is None:
        return np.zeros(len(rows), np.bool_)
    places = posts.select("latitude", "longitude", "author_location").collect()[rows]
    has_profile = places["author_location"].count() > 0
    profiles = geocode(places["author_location"]) if has_profile else places
    return Area.of(geojson).holds(*(places[name].fill_null(profiles[name]) for name in ("latitude", "longitude")))

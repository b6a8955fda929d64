"""Finds one day's members of every collection that needs them. The posts are read once for all."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.collections.areas import Area
from groundswell.collections.classes import parent_rows
from groundswell.collections.literals import literals_in
from groundswell.collections.membership import Circumstances, Membership, event_members, members
from groundswell.collections.queries import Query
from groundswell.collections.terms import Terms
from groundswell.contracts import contract
from groundswell.gates import Evidence, evidence
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.posts import AMBIENT, KEY
from groundswell.lake.results import write_slice
from groundswell.links.sightings import BY_AUTHOR
from groundswell.places import geocode
from groundswell.query.tables import read_table
from groundswell.stages.collections.plan import DAY, Collection
from groundswell.stages.collections.spells import by_voices
from groundswell.stages.collections.state import Day, midnight, staged_file
from groundswell.stages.spilling import spilled
from groundswell.tags.arrays import Flags
from groundswell.times import Period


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


def find_members(task: DayTask) -> list[tuple[Day, Evidence]]:
    posts = StoreTable(task.lake, "posts").scan(task.files).with_row_index("row")
    found = _memberships(task, posts)
    wanted = pl.concat(taken["row"] for taken, _ in found).unique()
    whole = posts.join(wanted.to_frame().lazy(), on="row", how="semi").collect(engine="streaming")
    outcomes = []
    for collection, (taken, vocabulary) in zip(task.collections, found, strict=True):
        rows_of_day = taken.join(whole, on="row").with_columns(collection=pl.lit(collection.name))
        rows_of_day = contract("collection_posts").conform(rows_of_day).sort("created_at", "id", "source")
        if rows_of_day.height:
            write_slice(rows_of_day, staged_file(task.folder, "collection_posts", collection.name, task.day))
        made = Day(version=collection.days[task.day], n_posts=rows_of_day.height, vocabulary=vocabulary)
        outcomes.append((made, evidence("collection_posts", rows_of_day)))
    return outcomes


def needs_words(collection: Collection, *, has_fetched: bool) -> bool:
    """An event has judged the stream's own posts already, but not those that were fetched on purpose."""
    return bool(collection.opening["query"] and (has_fetched or collection.spells.height or not collection.event_ids))


def _memberships(task: DayTask, posts: pl.LazyFrame) -> list[tuple[pl.DataFrame, dict[str, int]]]:
    """Each collection's `row` and `matched_by` of the day's members, and its vocabulary.

    Only the posts' times, parents and terms are held. Other columns are read when a collection needs them.
    """
    times = posts.select(
        "row", "created_at", is_admitted=task.is_admitted, is_ambient=pl.col("via") == AMBIENT
    ).collect()
    times = times.with_columns(parent=parent_rows(posts.select(*KEY, "reply_to").collect()))
    literals = {word for each in task.collections for word in Query.of(each.opening["query"] or "").literals}
    terms = Terms.joined(list(map(spilled, task.tagged)), literals_in(posts, literals)) if task.tagged else None
    known_to, found = _known_posts(task, posts), []
    for collection in task.collections:
        rows, query = _rows_in(times, collection.period), collection.opening["query"]
        if not query or not len(rows):
            # What another collection's voices say besides is no part of the stream.
            rows = rows.filter(~_among(rows, posts.filter(pl.col("via").is_in(BY_AUTHOR))))
            chosen = Membership(np.arange(len(rows)), pl.repeat("stream", len(rows), eager=True), {})
        elif terms and needs_words(collection, has_fetched=not times["is_ambient"].all()):
            known = _circumstances(collection, posts, times, rows, known_to)
            earlier = _rows_in(times, Period(None, collection.period.start or midnight(date.min)))
            chosen = members(terms.of_rows(rows.to_numpy()), Query.of(query), known, terms.of_rows(earlier.to_numpy()))
        else:
            chosen = event_members(_circumstances(collection, posts, times, rows, known_to))
        taken = pl.DataFrame({"row": rows.gather(chosen.rows), "matched_by": chosen.matched_by})
        found.append((taken.filter(times["created_at"].gather(taken["row"]) >= midnight(task.day)), chosen.vocabulary))
    return found


def _rows_in(times: pl.DataFrame, period: Period) -> pl.Series:
    return times.filter("is_admitted", period.holds(pl.col("created_at")))["row"]


def _known_posts(task: DayTask, posts: pl.LazyFrame) -> pl.DataFrame:
    """The `row` of each post of an `event_id`, and of each that was fetched as a reply for a `collection`."""
    replies = StoreTable(task.lake, "found_posts").scan().filter(relation="reply").select(*KEY, "collection").collect()
    ids = [event_id for collection in task.collections for event_id in collection.event_ids]
    period = Period(midnight(task.day - DAY), midnight(task.day + DAY))
    of_events = read_table(task.lake, "event_posts", period) if ids else contract("event_posts").empty()
    known = pl.concat(
        [replies, of_events.filter(pl.col("event_id").is_in(ids)).select(*KEY, "event_id")], how="diagonal"
    )
    return (posts if known.height else posts.clear()).select("row", *KEY).join(known.lazy(), on=KEY).collect()


def _circumstances(
    collection: Collection, posts: pl.LazyFrame, times: pl.DataFrame, rows: pl.Series, known_to: pl.DataFrame
) -> Circumstances:
    """Of the posts in `rows`."""
    # The extra place is that of -1, which is no parent.
    places, spells = np.full(times.height + 1, -1), collection.spells
    places[rows.to_numpy()] = np.arange(len(rows))
    return Circumstances(
        is_events=_among(rows, known_to.lazy().filter(pl.col("event_id").is_in(collection.event_ids))),
        is_tracked=times["is_ambient"].gather(rows).to_numpy() & bool(collection.event_ids),
        is_in_area=_in_area(posts, rows, collection.opening["area"]),
        is_in_thread=_among(rows, known_to.lazy().filter(collection=collection.name)),
        parents=places[times["parent"].gather(rows).to_numpy()],
        is_by_voice=_among(rows, by_voices(posts, spells)) if spells.height else None,
    )


def _among(rows: pl.Series, posts: pl.LazyFrame) -> Flags:
    return rows.is_in(posts.select("row").collect(engine="streaming")["row"].implode()).to_numpy()


def _in_area(posts: pl.LazyFrame, rows: pl.Series, geojson: str | None) -> Flags:
    """By a post's own coordinates, else by the place in its author's profile."""
    if geojson is None:
        return np.zeros(len(rows), np.bool_)
    places = posts.select("latitude", "longitude", "author_location").collect()[rows]
    has_profile = places["author_location"].count() > 0
    profiles = geocode(places["author_location"]) if has_profile else places
    return Area.of(geojson).holds(*(places[name].fill_null(profiles[name]) for name in ("latitude", "longitude")))

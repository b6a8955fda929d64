"""Reads collections' members once, to describe each collection and to cut its links into chunks of bounded size."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.posts import KEY
from groundswell.paths import LakePath
from groundswell.runtime.batches import read_in_parts
from groundswell.runtime.spilling import spill
from groundswell.spooling import Spool, compacted, in_pieces, in_slices
from groundswell.stages.collections.links import reference_texts as references
from groundswell.stages.collections.links.leads import in_leads
from groundswell.stages.collections.links.sightings import in_found_links, in_posts
from groundswell.stages.collections.listings import Listing, Listings
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.collections.method.classes import CLASSES, N_LINKS, hashed, with_classes
from groundswell.stages.collections.method.opening import Row, end_of
from groundswell.stages.collections.spells import by_voices
from groundswell.text.places import places_named
from groundswell.text.places.gazetteer import Place

LINKS_A_TASK = 100_000
# So much text takes the memory of one link.
BYTES_A_LINK = 500
MOST_WORDS = 30
PLACE_SAMPLE = 200


@dataclass(frozen=True)
class Chunk:
    """Spilled sightings that have yet to be addressed."""

    path: LakePath
    sizes: dict[str, int]
    """Of each collection's sightings, in links."""
    has_leads: bool
    """If so, it has nothing else, and only one collection's."""


def split(task: Listings) -> tuple[list[Row], list[Chunk]]:
    files = [path for each in task.by_name.values() for path in each.member_files]
    members = Spool(_with_dates(task, read_in_parts(files, list(contract("collection_posts").columns))))
    known = _judged(task, members)
    texts, samples, starts = [], [], []

    def sightings() -> Iterator[pl.DataFrame]:
        start = 0
        for part in members:
            part, start = part.hstack(known.slice(start, part.height)), start + part.height
            texts.append(compacted(part.filter("is_reference").select("collection", references.OF_POST)))
            words = pl.concat_str("title", "text", separator=". ", ignore_nulls=True)
            samples.append(compacted(part.filter("is_sample").select("collection", words)))
            starts.append(part.group_by("collection").agg(pl.col("created_at").min()))
            n_links = N_LINKS.fill_null(0) + 1
            yield from map(in_posts, _cut(part, n_links * _size("title", "text")))

    stored = in_slices(StoreTable(task.stream.lake, "found_links").scan())
    found = (in_found_links(scan.filter(task.is_own).collect()) for scan in stored)
    size = _size("text", "page_text") + pl.col("article_links").list.len().fill_null(0)
    chunks = [
        _spilled(task, rows, size, has_leads=False)
        for piece in in_pieces(chain(sightings(), found))
        for rows in _cut(piece, size)
    ]
    chunks += [_spilled(task, rows, size, has_leads=True) for rows in _leads(task) if rows.height]
    wordings, sampled, times = map(_by_collection, (texts, samples, starts))
    places = dict(zip(sampled, places_named(list(sampled.values())), strict=True)) if sampled else {}
    rows = [
        _described(each, places.get(name), min(filter(None, times.get(name, [])), default=None))
        | {"reference_text": references.joined(wordings.get(name, []))}
        for name, each in task.by_name.items()
    ]
    return rows, chunks


def _with_dates(task: Listings, members: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A file has one day's members, so all its dates are stray or none is."""
    is_dated = pl.Series(
        each.dated.touches(day) for each in task.by_name.values() for day, own in each.made.days.items() if own.n_posts
    )
    for part in members:
        yield part.with_columns(pl.when(is_dated.gather(part["file"])).then("created_at")).drop("file")


def _judged(task: Listings, members: Spool[pl.DataFrame]) -> pl.DataFrame:
    """What only the whole collection can tell of each member. It takes a few numbers for each, and no text."""
    if not members:
        return pl.DataFrame()
    number = pl.col("collection").cast(pl.Enum(list(task.by_name)))
    own = {"source": pl.struct("collection", "source").hash(), "n_links": N_LINKS}
    posts = pl.concat(part.select(*map(hashed, ("id", "reply_to", "author")), **own) for part in members)
    classes = with_classes(posts, pl.col("n_links")).select(CLASSES)
    del posts
    text = pl.when(pl.col("matched_by") != "reply").then(references.OF_POST)
    texts = pl.concat(part.select(number, *references.measures(text)) for part in members)
    place = pl.int_range(pl.len()) % (pl.len() // PLACE_SAMPLE + 1)
    unplaced = [name for name, each in task.by_name.items() if _needs_place(each.collection.opening)]
    is_sample = (place == 0).over("collection") & pl.col("collection").is_in(unplaced)
    return classes.hstack(texts.select(is_reference=references.IS_CHOSEN.over("collection"), is_sample=is_sample))


def _size(*texts: str) -> pl.Expr:
    return pl.sum_horizontal(pl.col(texts).str.len_bytes().cast(pl.Int64)) // BYTES_A_LINK + 1


def _cut(rows: pl.DataFrame, size: pl.Expr) -> list[pl.DataFrame]:
    return rows.with_columns(chunk=size.cum_sum() // LINKS_A_TASK).partition_by("chunk", include_key=False)


def _spilled(task: Listings, rows: pl.DataFrame, size: pl.Expr, *, has_leads: bool) -> Chunk:
    sizes = dict(rows.group_by("collection").agg(size.sum()).iter_rows())
    return Chunk(spill(rows, task.folder, is_packed=True), sizes, has_leads)


def _by_collection(parts: list[pl.DataFrame]) -> dict[str, list[Any]]:
    return dict(pl.concat(parts).group_by("collection").agg(pl.all()).iter_rows()) if parts else {}


def _leads(task: Listings) -> Iterator[pl.DataFrame]:
    """For each collection, the links in its tracked authors' posts that are not members."""
    for name, each in task.by_name.items():
        collection, has_links = each.collection, N_LINKS > 0
        if collection.spells.height and task.query(name):
            linking = task.posts(collection.days).filter(collection.period.holds(pl.col("created_at")), has_links)
            posts = by_voices(linking, collection.spells).collect()
            members = task.members(name).select(KEY).filter(pl.col("id").is_in(posts["id"].implode())).collect()
            posts = posts.join(members, on=KEY, how="anti").sort(KEY).with_columns(collection=pl.lit(name))
            yield in_leads(contract("collection_posts").conform(posts), task.stream.settings.tracking.max_links)


def _needs_place(opening: Row) -> bool:
    return not opening["area"] and not opening["event_id"]


def _described(listing: Listing, place: Place | None, first_posted: datetime | None) -> Row:
    opening, vocabulary = listing.collection.opening, Counter[str]()
    for day in listing.made.days.values():
        vocabulary.update(day.vocabulary)
    latitude, longitude = _epicentre(opening, place, has_members=listing.made.n_members > 0)
    is_events = opening["opened_by"] == "event"
    return opening | {
        "label": opening.get("title") or (opening["label"] if is_events else opening["query"]) or opening["collection"],
        "state": "closed" if end_of(opening) else "open",
        "event_id": opening["merged_into"] or opening["event_id"],
        "start": opening["since"] or first_posted,
        "end": end_of(opening),
        "opened_at": opening["opened_at"] if opening["event_id"] else None,
        "latitude": latitude,
        "longitude": longitude,
        "vocabulary": sorted(vocabulary, key=lambda word: (-vocabulary[word], word))[:MOST_WORDS],
        "n_posts": listing.made.n_members,
    }


def _epicentre(opening: Row, place: Place | None, *, has_members: bool) -> tuple[float | None, float | None]:
    if opening["area"]:
        return Area.of(opening["area"]).centre()
    if opening["event_id"] or not has_members:
        return opening["latitude"], opening["longitude"]
    return (place.latitude, place.longitude) if place else (None, None)

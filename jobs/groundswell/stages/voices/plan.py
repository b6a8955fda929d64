"""Decides which days of which collections are to be ranked again."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import polars as pl

from groundswell.config.voices import VoiceSettings
from groundswell.hashing import stable_hash
from groundswell.lake.contents import version_of
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ASKED, Forgotten
from groundswell.lake.layout import day_of
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import day_start
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import DAY, by_collection, digest, same_slice
from groundswell.runtime.stamps import Stamp, stamps_of, state_of
from groundswell.stages.voices.inputs import Inputs
from groundswell.text.strays import possible_days
from groundswell.times import Period

# What a file is stamped with, and what to say when that has changed.
CHANGES = {
    "settings": "settings changed",
    "posts": "posts changed",
    "forgotten": "an author was forgotten",
    "collection": "collection changed",
    "locations": "locations changed",
    "follows": "follows changed",
}


@dataclass(frozen=True)
class Slice:
    target: Path
    stamp: dict[str, str]
    reason: str


@dataclass(frozen=True)
class Task:
    """A collection's days share one reading of its posts and of the follower graph."""

    inputs: Inputs
    settings: VoiceSettings
    slices: list[Slice]


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    gone: list[Path]
    """Rankings of days that have no posts left, or are too old to keep."""


def inputs_of(stream: Stream) -> dict[str, Inputs]:
    """Of each collection that has posts."""
    files = by_collection(stream.lake, "collection_posts")
    rows = {row["collection"]: row for row in read_table(stream.lake, "collections").to_dicts()}
    names = sorted(rows.keys() & files.keys())
    return {name: Inputs(stream.posts_lake, rows[name], _dated(files[name], rows[name]["start"])) for name in names}


def _dated(files: list[Path], start: datetime | None) -> list[Path]:
    """Without the days of stray dates."""
    days = possible_days(filter(Period(start).touches, map(day_of, files)))
    return [path for path in files if day_of(path) in days]


def plan_voices(stream: Stream, period: Period) -> Plan:
    """A ranking must not outlive a deleted post, so `period` only says how far to go with days never ranked."""
    lake, settings, tasks, kept = stream.lake, stream.settings.voices, [], set()
    shared = {
        "settings": _digest(settings.model_dump_json()),
        "forgotten": _digest(sorted(Forgotten.of(lake).rows.filter(reason=ASKED).select("source", "digest").rows())),
        "follows": _digest(version_of(StoreTable(stream.posts_lake, "follows"))),
    }
    located, published = cache(PostStore(stream.posts_lake).located), stamps_of(lake, "voices")
    for inputs in inputs_of(stream).values():
        stamps = _stamps(inputs, inputs.by_members(located()) if inputs.collection["area"] else None)
        slices = []
        for source, stamp in list(stamps.items())[-stream.settings.collections.history_days :]:
            kept.add(target := same_slice(lake, "voices", source))
            # The graph grows by the hour, which is no reason to rank the past or a closed collection again.
            is_live = source == inputs.member_files[-1] and inputs.collection["state"] == "open"
            if target in published:
                reason = _change(published[target], shared | stamp, minds_follows=is_live)
            else:
                reason = "not ranked" if Period(None, period.end).touches(day_of(source)) else None
            if reason:
                slices.append(Slice(target, shared | stamp, reason))
        if slices:
            tasks.append(Task(inputs, settings, slices))
    return Plan(tasks, [path for path in published if path not in kept])


def _stamps(inputs: Inputs, located: pl.DataFrame | None) -> dict[Path, dict[str, str]]:
    row, posts, stamps = inputs.collection, "", {}
    for path in inputs.member_files:
        posts = _digest(posts, day_of(path), state_of(path))
        stamps[path] = {
            "posts": posts,
            "collection": _digest(row["start"], row["area"], inputs.epicentre, row["state"]),
        }
        if located is not None:
            known = located.filter(pl.col("created_at") < day_start(path) + DAY)
            stamps[path]["locations"] = _digest(known.select(stable_hash(pl.concat_str(pl.all())).sum()).item())
    return stamps


def _change(made_from: Stamp, stamp: Stamp, *, minds_follows: bool) -> str | None:
    changed = (name for name in CHANGES if made_from.get(name) != stamp.get(name))
    return next((CHANGES[name] for name in changed if minds_follows or name != "follows"), None)


def _digest(*parts: object) -> str:
    return digest(repr(parts).encode())

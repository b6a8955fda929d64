"""Decides which days of which collections are out of date. It reads no post's text."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from groundswell.hashing import digest, stable_hash
from groundswell.lake.contents import version_of
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.posts import AMBIENT
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime import fingerprints
from groundswell.runtime.records import Records
from groundswell.stages.collections.method.opening import Row, end_of
from groundswell.stages.collections.spells import read_spells, within
from groundswell.stages.collections.state import STAGE, Made, made_by_name
from groundswell.stages.stories.leads import first_report_versions
from groundswell.stages.topics.holding import held_steps
from groundswell.text.strays import possible_days, usual_days
from groundswell.text.urls.crawl import ADDRESS_REVISION
from groundswell.times import DAY, Grid, Period, midnight

# Raise this when a release finds other members for the same posts.
REVISION = 2
# And this when the same members give other candidates.
LIST_REVISION = 1


@dataclass(frozen=True)
class Collection:
    opening: Row
    event_ids: list[str]
    """Its event, and those that merged into it. Their posts are its members. With none, its query finds them."""
    days: dict[date, str]
    """The version of each day's members."""
    made: Made
    link_inputs: str
    """The version of what its lists depend on, besides its members."""
    spells: pl.DataFrame
    """For which its authors were tracked."""

    @property
    def name(self) -> str:
        return str(self.opening["collection"])

    @property
    def period(self) -> Period:
        return Period(self.opening["since"], end_of(self.opening))

    def dated_days(self, n_posts: dict[date, int]) -> list[date]:
        """The days with members, without those of a stray date. Its posts belong all the same, but date nothing."""
        days = possible_days(day for day, count in n_posts.items() if count)
        return days if self.opening["since"] or not days else days[days.index(usual_days(n_posts)[0]) :]

    @property
    def stale_days(self) -> list[date]:
        done = {day: made.version for day, made in self.made.days.items()}
        return [day for day, version in self.days.items() if done.get(day) != version]

    @property
    def days_to_make(self) -> list[date]:
        """With no stale day, only the lists have changed. The newest stands for them."""
        return self.stale_days or [max(self.days, default=self.opening["opened_at"].date())]


@dataclass(frozen=True)
class Plan:
    stream: Stream
    records: Records
    collections: list[Collection]
    post_files: dict[date, list[LakePath]]
    store_version: int
    stories: dict[date, list[str]]
    post_versions: dict[date, str]
    held: list[int]
    """The steps whose posts a gate holds."""

    @property
    def is_admitted(self) -> pl.Expr:
        step = Grid.of(self.stream.settings.topics).step_of(pl.col("created_at"))
        return (pl.col("via") != AMBIENT) | ~step.is_in(self.held)

    def lists(self, collection: Collection, n_posts: dict[date, int]) -> dict[date, str]:
        """The daily lists to keep. They share a version, since later posts and pages tell of earlier links too."""
        members = [
            (day, version, self.stories.get(day))
            for day, version in sorted(collection.days.items())
            # A tracked author's links may come on a day with no members.
            if n_posts[day] or collection.spells.height
        ]
        opened = (collection.opening["since"] or collection.opening["opened_at"]).date()
        kept = collection.dated_days(n_posts)[-self.stream.settings.collections.history_days :] or [opened]
        return dict.fromkeys(kept, digest(members, collection.link_inputs, LIST_REVISION))

    @cached_property
    def stale(self) -> list[Collection]:
        return list(filter(self._is_stale, self.collections))

    def _is_stale(self, collection: Collection) -> bool:
        if collection.stale_days or collection.days.keys() != collection.made.days.keys():
            return True
        n_posts = {day: made.n_posts for day, made in collection.made.days.items()}
        return self.lists(collection, n_posts) != collection.made.lists


def _outdated(made: Made, period: Period) -> Made:
    days = {day: was.model_copy(update={"version": ""}) for day, was in made.days.items() if period.touches(day)}
    return Made(days=made.days | days, lists=made.lists | dict.fromkeys(filter(period.touches, made.lists), ""))


def plan_collections(stream: Stream, openings: list[Row], period: Period) -> Plan:
    """A collection is only of use whole, so `period` says how far to go and not where to begin."""
    lake = stream.lake
    store_version, files = StoreTable(stream.posts_lake, "posts").snapshot()
    post_files = defaultdict(list)
    for path in files:
        post_files[day_of(path)].append(path)
    posts, seal = fingerprints.of_posts(stream, files), read_seal(lake)
    records, events = Records(lake, STAGE, period), read_table(lake, "events")
    state = made_by_name(records.known)
    tracked = events.filter(opened_by="posts").select("event_id", whole=pl.concat_list("event_id", "merged_into"))
    parts = dict(tracked.explode("whole").drop_nulls().group_by("whole").agg(pl.col("event_id").sort()).iter_rows())
    event_posts, grid = fingerprints.by_day(lake, "event_posts"), Grid.of(stream.settings.topics)
    held: defaultdict[date, list[int]] = defaultdict(list)
    for step in (all_held := held_steps(stream)):
        start = grid.start_time(step)
        for day in pl.date_range(start.date(), (start + grid.stride - DAY.resolution).date(), eager=True):
            held[day].append(step)
    found = StoreTable(lake, "found_posts").scan().with_columns(day=pl.col("created_at").dt.date()).collect()
    n_replies = {(name, day): n for name, day, n in found.group_by("collection", "day").len().iter_rows()}
    linked_days = dict(found.filter(relation="linked").group_by("collection").agg(pl.col("day").sort()).iter_rows())
    found_links = StoreTable(lake, "found_links").scan().group_by("collection")
    links = dict(found_links.agg(stable_hash(pl.struct(pl.all()).struct.json_encode()).sum()).collect().iter_rows())
    fetched = [version_of(StoreTable(lake, table)) for table in ("resolutions", "sites")]
    all_spells, members = read_spells(lake), ResultTable(lake, "collection_posts").by_name()
    spells_of = all_spells.partition_by("collection", as_dict=True, include_key=False)
    no_spells = all_spells.clear().drop("collection")

    collections = []
    for row in openings:
        name, span = row["collection"], Period(row["since"], end_of(row))
        made = state.get(name, Made())
        if stream.forced:
            made = _outdated(made, stream.forced)
        event_ids = parts.get(row["event_id"], []) if row["opened_by"] == "event" else []
        days, spells = {}, spells_of.get((name,), no_spells)
        unsealed = sorted(post_files)
        if seal and name in seal.collections:
            was_made = Made(**seal.collections[name])
            sealed = {day: was for day, was in sorted(was_made.days.items()) if span.touches(day)}
            # A sealed day whose file is lost has no members to read.
            there = set(map(day_of, members[name]))
            sealed |= {day: was.model_copy(update={"n_posts": 0}) for day, was in sealed.items() if day not in there}
            made = Made(days=made.days | sealed, lists=(made if name in state else was_made).lists)
            days = {day: was.version for day, was in sealed.items()}
            unsealed = [day for day in unsealed if midnight(day) >= seal.before]
        # A crash or an upgrade loses records, which is no reason to drop what is published beyond the period.
        reached = {*made.days, *map(day_of, members[name])}
        for day in unsealed:
            if span.touches(day) and (Period(None, period.end).touches(day) or day in reached):
                reach = [day - DAY, day] if row["query"] else [day]
                inputs = [(posts.get(near), event_ids and event_posts.get(near), *held.get(near, [])) for near in reach]
                end = min(span.end or midnight(day + DAY), midnight(day + DAY))
                voices = within(spells, Period(midnight(reach[0]), midnight(day + DAY)))
                days[day] = digest(
                    REVISION,
                    row["query"],
                    row["area"],
                    span.start,
                    end,
                    event_ids,
                    inputs,
                    n_replies.get((name, day)),
                    voices,
                )
        # A linked post may be of the day before, which is in a day's own version only if there is a query.
        eves = [] if row["query"] else sorted(({day - DAY for day in days} - days.keys()) & posts.keys())
        looked_at = [*linked_days.get(name, []), *eves]
        linked = [part for day in looked_at for part in (posts.get(day), *held.get(day, []))]
        limits = stream.settings.net.allow_hosts, spells.height and stream.settings.tracking.max_links
        link_inputs = digest(row, links.get(name), linked, limits, None if span.end else fetched, ADDRESS_REVISION)
        collections.append(Collection(row, event_ids, days, made, link_inputs, spells))
    files_by_day = {day: post_files.get(day, []) for day in posts}
    stories = first_report_versions(lake) if collections else {}
    return Plan(stream, records, collections, files_by_day, store_version, stories, posts, all_held)

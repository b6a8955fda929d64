"""Divides the search for members into tasks. Small days share one, and a large day's words are split among many."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import chain

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence
from groundswell.lake.posts import AMBIENT
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import spill
from groundswell.spooling import packed
from groundswell.stages.collections.day_tasks import DayTask, DayWork, find_members
from groundswell.stages.collections.method.terms import COLUMNS, TaggedBatch
from groundswell.stages.collections.plan import Collection, Plan
from groundswell.stages.collections.state import Day
from groundswell.text.queries.query import Query
from groundswell.times import DAY

POSTS_A_TASK = 150_000


def members_by_day(plan: Plan, engine: Engine, folder: LakePath) -> tuple[dict[tuple[str, date], Day], list[Evidence]]:
    wanting = defaultdict(list)
    for collection in plan.stale:
        for day in collection.stale_days:
            wanting[day].append(collection)
    lake, files = plan.stream.lake, defaultdict(list, plan.post_files)
    reach = {
        day: [day - DAY, day] if any(each.opening["query"] for each in own) else [day] for day, own in wanting.items()
    }
    posts = StoreTable(lake, "posts").scan([path for day in set(chain(*reach.values())) for path in files[day]])
    census = posts.group_by(day=pl.col("created_at").dt.date()).agg(pl.len(), (pl.col("via") != AMBIENT).any())
    census_rows = census.collect(engine="streaming").rows()
    sizes, fetched = {day: n for day, n, _ in census_rows}, {day for day, _, has_any in census_rows if has_any}
    days, queries = [], defaultdict[date, set[str]](set)
    for day, own in sorted(wanting.items()):
        has_fetched = not fetched.isdisjoint(reach[day])
        worded = {each.name: each.opening["query"] for each in own if _needs_words(each, has_fetched=has_fetched)}
        days.append(DayWork(day, own, worded, reach[day]))
        for near in reach[day] if worded else []:
            queries[near].update(worded.values())
    batches = [
        _Batch(lake, day, files[day], start, own, folder)
        for day, own in queries.items()
        for start in range(0, sizes.get(day, 0), POSTS_A_TASK)
    ]
    tagged = defaultdict(list)
    for batch, path in zip(batches, engine.map(_Batch.tag, batches, "Tagging posts"), strict=True):
        tagged[batch.day].append(path)
    tasks = []
    for run in packed(days, lambda work: sizes.get(work.day, 0), POSTS_A_TASK):
        near_days = sorted({near for work in run for near in work.reach})
        of_days = ({near: paths[near] for near in near_days} for paths in (files, tagged))
        n_posts = sum(sizes.get(near, 0) for near in near_days)
        tasks.append(DayTask(lake, run, next(of_days), next(of_days), n_posts, plan.is_admitted, folder))
    outcomes = engine.map(find_members, tasks, "Finding members")
    return dict(chain(*(made.items() for made, _ in outcomes))), list(chain(*(proofs for _, proofs in outcomes)))


def _needs_words(collection: Collection, *, has_fetched: bool) -> bool:
    """An event has judged the stream's own posts already, but not those that were fetched on purpose."""
    return bool(collection.opening["query"] and (has_fetched or collection.spells.height or not collection.event_ids))


@dataclass(frozen=True)
class _Batch:
    """A day's posts are tagged once, however many days and collections need them."""

    lake: Lake
    day: date
    files: list[LakePath]
    start: int
    queries: set[str]
    folder: LakePath

    def tag(self) -> LakePath:
        posts = StoreTable(self.lake, "posts").scan(self.files).select(COLUMNS).slice(self.start, POSTS_A_TASK)
        literals = {word for query in Query.of_all(self.queries).values() for word in query.literals}
        return spill(TaggedBatch.of(posts.collect(), literals), self.folder)

"""Divides the stale collections' work into tasks: first each day's members, then each collection's lists."""

from collections import defaultdict
from datetime import date
from itertools import chain
from pathlib import Path

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence
from groundswell.lake.posts import AMBIENT
from groundswell.lake.results import ResultTable
from groundswell.runtime.engines import Engine
from groundswell.stages.collections.day_tasks import DayTask, find_members, needs_words
from groundswell.stages.collections.list_tasks import ListTask
from groundswell.stages.collections.plan import Collection, Plan
from groundswell.stages.collections.state import Day, Made, staged_file
from groundswell.stages.collections.tagging import tag_days
from groundswell.times import DAY


def members_by_day(plan: Plan, engine: Engine, folder: Path) -> tuple[dict[str, dict[date, Day]], list[Evidence]]:
    wanting = defaultdict(list)
    for collection in plan.stale:
        for day in collection.stale_days:
            wanting[day].append(collection)
    lake, files = plan.stream.lake, defaultdict(list, plan.post_files)
    searched = {day: [day - DAY, day] for day, own in wanting.items() if any(each.opening["query"] for each in own)}
    near_days = sorted(set(chain(*searched.values())))
    fetched = _days_with_fetched_posts(lake, [path for day in near_days for path in files[day]])
    worded = {
        day: reach
        for day, reach in searched.items()
        if any(needs_words(each, has_fetched=not fetched.isdisjoint(reach)) for each in wanting[day])
    }
    tagged = tag_days(lake, {day: files[day] for day in chain(*worded.values())}, engine, folder)
    tasks = [
        DayTask(
            lake,
            day,
            [path for near in searched.get(day, [day]) for path in files[near]],
            [path for near in worded.get(day, []) for path in tagged[near]],
            own,
            plan.is_admitted,
            folder,
        )
        for day, own in sorted(wanting.items())
    ]
    days: dict[str, dict[date, Day]] = defaultdict(dict)
    proofs = []
    outcomes = engine.map(find_members, tasks, "Finding members")
    for task, (found, own) in zip(tasks, outcomes, strict=True):
        proofs += own
        for collection, made in zip(task.collections, found, strict=True):
            days[collection.name][task.day] = made
    return days, proofs


def _days_with_fetched_posts(lake: Lake, files: list[Path]) -> set[date]:
    fetched = StoreTable(lake, "posts").scan(files).filter(pl.col("via") != AMBIENT)
    return set(fetched.select(pl.col("created_at").dt.date().unique()).collect(engine="streaming").to_series())


def list_task(plan: Plan, collection: Collection, fresh: dict[date, Day], folder: Path) -> ListTask:
    days = {day: fresh.get(day) or collection.made.days[day] for day in collection.days}
    made = Made(days=days, lists=plan.lists(collection, {day: found.n_posts for day, found in days.items()}))
    member_files = [
        staged_file(folder, "collection_posts", collection.name, day)
        if day in fresh
        else ResultTable(plan.stream.lake, "collection_posts").partition(day, collection.name)
        for day, found in days.items()
        if found.n_posts
    ]
    return ListTask(plan.stream, collection, made, member_files, plan.post_files, plan.is_admitted, folder)

"""Opens and closes collections, and publishes their members and candidates. It fetches nothing."""

from collections import defaultdict
from datetime import date
from itertools import chain
from pathlib import Path

import polars as pl

from groundswell.errors import GateError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence, check, gate, warm_up
from groundswell.lake.posts import AMBIENT
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.collections.day_tasks import DayTask, find_members, needs_words
from groundswell.stages.collections.list_tasks import ListTask, make_lists
from groundswell.stages.collections.openings import following_events
from groundswell.stages.collections.plan import DAY, Collection, Plan, plan_collections
from groundswell.stages.collections.publish import STAGE, publish, record
from groundswell.stages.collections.records import frame
from groundswell.stages.collections.state import Day, Made, midnight, read_state, slice_file, staged_file
from groundswell.stages.collections.tagging import tag_days
from groundswell.times import Period


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    lake = stream.lake
    with lake.lease(STAGE):
        if not (openings := following_events(stream, saves=True)):
            return "Collections: none. No news is strong enough, and `groundswell collect` opens one by hand."
        plan = plan_collections(stream, openings, period)
        if not (stale := list(filter(plan.is_stale, plan.collections))):
            return "Collections: nothing to compute."
        warm_up()
        days = {day for collection in stale for day in collection.days_to_make}
        with lake.staging(is_local=engine.is_local) as folder:
            try:
                tasks, rows = _computed(plan, stale, engine, folder)
            except GateError as error:
                report = error.report.relative_to(lake.root).as_posix() if error.report else None
                record(plan, read_state(lake), days, folder.name, state="failed", gate="failed", gate_report=report)
                raise
            publish(plan, tasks, rows, days, folder.name)
    n_open = rows.filter(state="open").height
    return (
        f"Collections: {rows.height:,} updated ({n_open:,} open), "
        f"with {rows['n_posts'].sum():,} posts and {rows['n_candidates'].sum():,} candidate links."
    )


def pending(stream: Stream, period: Period) -> list[Work]:
    if not (openings := following_events(stream, saves=False)):
        return []
    plan, work = plan_collections(stream, openings, period), []
    for collection in filter(plan.is_stale, plan.collections):
        days = collection.days_to_make
        reason = (
            "not computed"
            if not collection.made.lists
            else "posts changed"
            if collection.stale_days
            else "links changed"
        )
        work.append(Work(midnight(days[0]), midnight(days[-1] + DAY), None, f"{collection.name}: {reason}"))
    return work


def _computed(plan: Plan, stale: list[Collection], engine: Engine, folder: Path) -> tuple[list[ListTask], pl.DataFrame]:
    """Leaves gated files in `folder`, and returns the collections' rows."""
    lake = plan.stream.lake
    days, proofs = _find_members(plan, stale, engine, folder)
    check(lake, "collection_posts", proofs)
    tasks = [_list_task(plan, collection, days[collection.name], folder) for collection in stale]
    outcomes = engine.map(make_lists, tasks, "Gathering links")
    check(lake, "candidates", [proof for _, proofs in outcomes for proof in proofs])
    rows = frame("collections", [row for row, _ in outcomes])
    gate(lake, "collections", rows)
    return tasks, rows


def _find_members(
    plan: Plan, stale: list[Collection], engine: Engine, folder: Path
) -> tuple[dict[str, dict[date, Day]], list[Evidence]]:
    wanting = defaultdict(list)
    for collection in stale:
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
    outcomes = engine.map(find_members, tasks, "Finding members") if tasks else []
    for task, (found, own) in zip(tasks, outcomes, strict=True):
        proofs += own
        for collection, made in zip(task.collections, found, strict=True):
            days[collection.name][task.day] = made
    return days, proofs


def _days_with_fetched_posts(lake: Lake, files: list[Path]) -> set[date]:
    fetched = StoreTable(lake, "posts").scan(files).filter(pl.col("via") != AMBIENT)
    return set(fetched.select(pl.col("created_at").dt.date().unique()).collect(engine="streaming").to_series())


def _list_task(plan: Plan, collection: Collection, fresh: dict[date, Day], folder: Path) -> ListTask:
    days = {day: fresh.get(day) or collection.made.days[day] for day in collection.days}
    made = Made(days=days, lists=plan.lists(collection, {day: found.n_posts for day, found in days.items()}))
    member_files = [
        staged_file(folder, "collection_posts", collection.name, day)
        if day in fresh
        else slice_file(plan.stream.lake, "collection_posts", collection.name, day)
        for day, found in days.items()
        if found.n_posts
    ]
    return ListTask(plan.stream, collection, made, member_files, plan.post_files, plan.is_admitted, folder)

"""Puts a gated run in place, and enters it in the ledger."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from groundswell.lake.files import put_in_place
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import write_slice
from groundswell.runtime.daily import by_collection
from groundswell.stages.collections.list_tasks import ListTask
from groundswell.stages.collections.plan import Plan, digest
from groundswell.stages.collections.state import (
    Made,
    collections_file,
    midnight,
    read_state,
    slice_file,
    staged_file,
    write_state,
)

STAGE = "collections"


def publish(plan: Plan, tasks: list[ListTask], rows: pl.DataFrame, days: Iterable[date], run_id: str) -> None:
    """The collections are forgotten while their files are swapped and entered, so a crash leaves them pending."""
    lake = plan.stream.lake
    state, changed = read_state(lake), {task.collection.name: task.made for task in tasks}
    write_state(lake, {name: made for name, made in state.items() if name not in changed})
    members, lists = by_collection(lake, "collection_posts"), by_collection(lake, "candidates")
    for task in tasks:
        name = task.collection.name
        _swap(task, "collection_posts", set(task.collection.stale_days), set(task.made.days), members[name])
        _swap(task, "candidates", set(task.stale_lists), set(task.made.lists), lists[name])
    others = read_table(lake, "collections").join(rows, on="collection", how="anti")
    write_slice(pl.concat([others, rows]).sort("collection"), collections_file(lake))
    record(plan, state | changed, days, run_id, state="done", gate="passed")
    write_state(lake, state | changed)


def record(plan: Plan, published: dict[str, Made], days: Iterable[date], run_id: str, **outcome: str | None) -> None:
    """A row for each day, counting the members that stand published for it."""
    lake, rows = plan.stream.lake, []
    run = {"stage": STAGE, "settings": plan.stream.pin.digest, "store_version": plan.store_version, "run_id": run_id}
    for day in days:
        made = [published[name].days[day] for name in sorted(published) if day in published[name].days]
        version = int(digest([each.version for each in made]), 16)
        totals = {
            "window_start": midnight(day),
            "n_posts": sum(each.n_posts for each in made),
            "input_version": version,
        }
        rows.append(run | outcome | totals | {"computed_at": datetime.now(UTC)})
    Ledger(lake, STAGE).record(pl.DataFrame(rows))


def _swap(task: ListTask, table: str, fresh: set[date], wanted: set[date], old: list[Path]) -> None:
    lake, name = task.stream.lake, task.collection.name
    kept = {slice_file(lake, table, name, day) for day in wanted - fresh}
    for day in sorted(fresh):
        if (staged := staged_file(task.folder, table, name, day)).exists():
            put_in_place(staged, target := slice_file(lake, table, name, day))
            kept.add(target)
    for path in set(old) - kept:
        path.unlink()

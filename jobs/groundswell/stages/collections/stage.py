"""Opens and closes collections, and publishes their members and candidates. It fetches nothing."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.gates import evidence
from groundswell.lake.layout import day_of
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, write_draft
from groundswell.lake.seal import Seal
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.damage import Loss
from groundswell.runtime.engines import Engine
from groundswell.runtime.partitions import draft_file
from groundswell.runtime.publishing import Computed, Move
from groundswell.runtime.records import CHANGED, FORCED, NEW, Key, Record, Records
from groundswell.runtime.stage import SerialStage, Work
from groundswell.stages.collections.inheriting import inherit
from groundswell.stages.collections.list_tasks import Listed, make_lists
from groundswell.stages.collections.listings import Listing, Listings
from groundswell.stages.collections.openings import following_events
from groundswell.stages.collections.plan import Plan, plan_collections
from groundswell.stages.collections.state import SIGHTINGS, collections_file
from groundswell.stages.collections.tasks import members_by_day
from groundswell.times import DAY, Period, midnight


class Collections(SerialStage[Plan]):
    name, needs = "collections", ("stories", "events")
    tables = ("collection_posts", "candidates", "collections")

    def plan(self, stream: Stream, period: Period) -> Plan:
        return plan_collections(stream, following_events(stream, saves=False), period)

    def plan_to_run(self, stream: Stream, period: Period) -> Plan:
        if stream.posts_lake != stream.lake:
            inherit(stream)
        return plan_collections(stream, following_events(stream, saves=True), period)

    def can_rebuild(self, stream: Stream, loss: Loss, seal: Seal | None) -> bool:
        """Candidates are made from the members, which outlast the posts."""
        return loss.table != "collection_posts" or super().can_rebuild(stream, loss, seal)

    def outdate(self, stream: Stream, losses: Sequence[Loss]) -> None:
        records, inputs = Records(stream.lake, self.name), defaultdict(set)
        for loss in losses:
            if loss.day:
                inputs[Key(loss.day.date(), loss.path.stem)].add("list" if loss.table == "candidates" else "version")
            else:  # A collection's row is made with its newest list.
                for key in {key.name: key for key in sorted(records.known) if "list" in records.known[key]}.values():
                    inputs[key].add("list")
        records.outdate(inputs)

    def work(self, plan: Plan) -> list[Work]:
        work = []
        for each in plan.stale:
            days, changed = each.days_to_make, CHANGED if each.stale_days else "links changed"
            reason = FORCED if plan.stream.forced else changed if each.made.lists else NEW
            work.append(Work(midnight(days[0]), midnight(days[-1] + DAY), None, f"{each.name}: {reason}"))
        return work or plan.records.unsettled(set())

    def n_rows_read(self, plan: Plan) -> float:
        """A list is made from all of a collection's days. What a trial inherits is not known until it runs."""
        if plan.stream.posts_lake != plan.stream.lake:
            return math.inf
        return sum(each.made.n_members for each in plan.stale)

    def describe_idle(self, plan: Plan) -> str:
        if plan.collections:
            return super().describe_idle(plan)
        return "none. No news is strong enough, and `groundswell collect` opens one by hand."

    def compute(self, plan: Plan, engine: Engine, folder: LakePath) -> Computed:
        stream = plan.stream
        days, of_members = members_by_day(plan, engine, folder)
        listings = {each.name: Listing.of(plan, each, days, folder) for each in plan.stale}
        published, tasks = read_table(stream.lake, "collections"), list(listings.values())
        listed = make_lists(Listings(stream, listings, plan.post_files, plan.is_admitted, folder), published, engine)
        fresh = contract("collections").frame(listed.rows)
        proofs = dict(zip(self.tables, (of_members, listed.proofs, [evidence("collections", fresh)]), strict=True))
        others = published.join(fresh, on="collection", how="anti")
        write_draft(pl.concat([others, fresh]).sort("collection"), draft := folder / "collections.parquet")
        moves = [*_moves(plan, tasks, listed.kept, folder), Move(collections_file(stream.lake), draft)]
        rows, meanwhile = plan.records.revised(_changes(plan, tasks, listed), stream.pin.digest, plan.store_version)
        summary = (
            f"{fresh.height:,} updated ({fresh.filter(state='open').height:,} open), "
            f"with {fresh['n_posts'].sum():,} posts and {fresh['n_candidates'].sum():,} candidate links."
        )
        return Computed(stream, folder, rows, proofs, moves, summary, meanwhile)


def _changes(plan: Plan, tasks: list[Listing], listed: Listed) -> dict[Key, Record | None]:
    known, names = plan.records.known, {task.collection.name for task in tasks}
    wanted: dict[Key, Record | None] = {key: None for key in known if key.name in names}
    computed = set()
    for task in tasks:
        name = task.collection.name
        records, newest = task.made.records(name), Key(max(task.made.lists), name)
        wanted |= records | {newest: {**records[newest], SIGHTINGS: listed.fingerprints.get(name)}}
        computed |= {Key(day, name) for day in (*task.collection.stale_days, *task.made.lists)}
    return {key: record for key, record in wanted.items() if key in computed or record != known.get(key)}


def _moves(plan: Plan, tasks: list[Listing], kept: set[str], folder: LakePath) -> Iterator[Move]:
    members = {task.collection.name: (task.collection.stale_days, task.made.days) for task in tasks}
    listed = (task for task in tasks if task.collection.name not in kept)
    lists = {task.collection.name: (list(task.made.lists), task.made.lists) for task in listed}
    for table, days in (("collection_posts", members), ("candidates", lists)):
        published = ResultTable(plan.stream.lake, table)
        files = published.by_name()
        for name, (fresh, wanted) in days.items():
            old = {day_of(path): path for path in files[name]}
            for day in fresh:
                move = Move.of(old.get(day) or published.partition(day, name), draft_file(folder, table, day, name))
                if old.pop(day, None) or move.draft:
                    yield move
            yield from (Move(path) for day, path in old.items() if day not in wanted)


STAGE = Collections()

"""Computes a plan's windows into a staging folder: first the counts they need, then their ranks."""

import math
import operator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np
import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.runs import Run
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.stages.topics.batches import Batch, CountsFile, Kind, overlapping, split_into_runs
from groundswell.stages.topics.cache import CountsCache
from groundswell.stages.topics.count_tasks import CountTask, Depth, count
from groundswell.stages.topics.method.seed_tags import seed_reach
from groundswell.stages.topics.plan import STAGE, Plan, reach_of
from groundswell.stages.topics.rank_tasks import PairsTask, RankTask, Scope, rank, stage_pairs
from groundswell.stages.topics.shard_tasks import count_in_shards
from groundswell.stages.topics.staged import Staged
from groundswell.times import Ints, with_earlier

# Below this, a task costs more to start than sharing its work saves.
SMALLEST_TASK_POSTS = 20_000
# Ranking holds no text, and reads its look-back once a task, so its tasks are larger.
RANKED_PER_COUNTED = 3
SUMS = dict.fromkeys(["window", "n_pairs", "n_topics", "n_untagged", "n_capped"], pl.Int64)


@dataclass(frozen=True)
class Counts:
    fresh: list[CountTask]
    """The tasks that kept their posts, in window order."""
    files: dict[Kind, list[CountsFile]]
    drops: list[pl.DataFrame]


def compute(plan: Plan, engine: Engine, folder: LakePath) -> Staged:
    started = datetime.now(UTC)
    counts = count_windows(plan, engine, folder)
    # Ranking takes longest, so it starts first.
    tasks = [partial(rank, task) for task in _rank_tasks(plan, counts, engine, folder)]
    tasks += [partial(stage_pairs, task) for task in _pairs_tasks(plan, counts, folder)]
    outcomes = engine.map(operator.call, tasks, "Ranking")
    sums = pl.concat([pl.DataFrame(schema=SUMS), *counts.drops, *(own for _, own in outcomes)], how="diagonal_relaxed")
    ledger = plan.pending.join(sums.group_by("window").sum(), on="window", how="left").with_columns(
        pl.col("n_pairs", "n_topics", "n_untagged", "n_capped").fill_null(0),
        stage=pl.lit(STAGE),
        store_version=plan.timeline.store_version,
        settings=pl.lit(plan.stream.pin.digest),
        run_id=pl.lit(folder.name),
        computed_at=started,
    )
    return Staged(
        plan.stream.lake,
        folder,
        pin=plan.stream.pin,
        replaced=plan.stream.replaced,
        run=Run.of(STAGE, folder, plan.stream.settings),
        parts=[part for parts, _ in outcomes for part in parts],
        reusable_counts=_worth_keeping(plan, counts),
        ledger=contract("ledger").conform(ledger.sort("window")),
    ).save()


def count_windows(plan: Plan, engine: Engine, folder: LakePath) -> Counts:
    """Counts the pending windows' tags and pairs, and whatever of their look-back is not in the cache."""
    cache, topics, reach = CountsCache(plan.stream, plan.timeline), plan.stream.settings.topics, _reaches(plan)
    folder = folder / "counts"
    folder.mkdir()
    targets = _worth_ranking(plan)
    with_posts = with_earlier(targets, reach_of(plan.stream).posts)
    cached_pairs, pairs_only = cache.borrow(
        "pairs", np.setdiff1d(with_earlier(targets, reach["pairs"]), with_posts), folder
    )
    with_pairs = np.union1d(with_posts, pairs_only)
    cached_tags, tags_only = cache.borrow(
        "tags", np.setdiff1d(with_earlier(targets, reach["tags"]), with_pairs), folder
    )

    files: dict[Kind, list[CountsFile]] = {"tags": cached_tags, "pairs": cached_pairs}
    tasks = []
    for depth, windows in [(Depth.POSTS, with_posts), (Depth.PAIRS, pairs_only), (Depth.TAGS, tags_only)]:
        for first, last in _runs(plan, windows, engine):
            if not len(plan.timeline.posts_of(first, last)):
                continue
            batch = Batch.of(plan.timeline, first - seed_reach(topics), last)
            shards = batch.posts.shards(plan.stream.settings.engine.task_posts)
            tags_file, pairs_file = folder / cache.name("tags", first, last), folder / cache.name("pairs", first, last)
            tasks.append(CountTask(batch, first, depth, tags_file, pairs_file, shards))
            files["tags"].append(CountsFile(tags_file, first, last))
            if depth >= Depth.PAIRS:
                files["pairs"].append(CountsFile(pairs_file, first, last))
    drops = engine.map(partial(count, plan.stream.settings), [task for task in tasks if task.n_shares == 1], "Counting")
    drops += count_in_shards([task for task in tasks if task.n_shares > 1], plan.stream.settings, engine)
    return Counts([task for task in tasks if task.depth == Depth.POSTS], files, drops)


def _rank_tasks(plan: Plan, counts: Counts, engine: Engine, folder: LakePath) -> list[RankTask]:
    tasks, reach, afterlife = [], _reaches(plan), reach_of(plan.stream).posts
    starts = [task.first for task in counts.fresh]
    for first, last in _runs(plan, _worth_ranking(plan), engine, RANKED_PER_COUNTED):
        batch = Batch.of(plan.timeline, first - afterlife, last)
        if not len(batch.posts):
            continue
        look_back = np.arange(first - reach["tags"], last + 1)
        start, end = np.searchsorted(starts, [first - afterlife, last], side="right")
        scope = _scope(plan, counts, range(first, last + 1), folder)
        windows = pl.DataFrame({"window": look_back, "n_posts": plan.timeline.posts_in(look_back)})
        tag_counts = overlapping(counts.files["tags"], first - reach["tags"], last)
        tasks.append(RankTask(scope, batch, windows, counts.fresh[max(start - 1, 0) : end], tag_counts))
    return tasks


def _pairs_tasks(plan: Plan, counts: Counts, folder: LakePath) -> list[PairsTask]:
    tasks, targets = [], _worth_ranking(plan)
    for counted in counts.fresh:
        own = targets[slice(*np.searchsorted(targets, [counted.first, counted.last + 1]))]
        # A share lacks some pairs of the window before, so it is measured one window at a time.
        for first, last in split_into_runs(own, np.full_like(own, counted.n_shares - 1), 0):
            scope = _scope(plan, counts, range(first, last + 1), folder)
            tasks += [PairsTask(scope, counted, share) for share in range(counted.n_shares)]
    return tasks


def _scope(plan: Plan, counts: Counts, targets: range, folder: LakePath) -> Scope:
    pairs = overlapping(counts.files["pairs"], targets.start - _reaches(plan)["pairs"], targets[-1])
    return Scope(plan.stream.settings, targets, pairs, folder)


def _worth_ranking(plan: Plan) -> Ints:
    """The pending windows, less the runs of them that have no post and no topic still fading."""
    windows = plan.pending["window"].to_numpy()
    timeline, afterlife = plan.timeline, reach_of(plan.stream).posts
    has_posts = timeline.posts_before(windows + timeline.grid.span) > timeline.posts_before(windows - afterlife)
    run = np.cumulative_sum(np.diff(windows) > 1, include_initial=True)
    return windows[np.isin(run, run[has_posts])] if len(windows) else windows


def _reaches(plan: Plan) -> dict[Kind, int]:
    reach = reach_of(plan.stream)
    return {"pairs": 2 * plan.stream.settings.topics.history, "tags": max(reach.tags, reach.posts)}


def _runs(plan: Plan, windows: Ints, engine: Engine, scale: int = 1) -> list[tuple[int, int]]:
    """Runs of about equal size, as few as the limit allows and as many as keep every slot busy to the end."""
    sizes, limit = plan.timeline.posts_in(windows), plan.stream.settings.engine.task_posts * scale
    total = int(sizes.sum())
    if total <= SMALLEST_TASK_POSTS:
        return split_into_runs(windows, sizes, limit)
    n_runs = math.ceil(total / limit / engine.slots) * engine.slots
    return split_into_runs(windows, sizes, min(limit, max(total // n_runs + sizes.max() - 1, SMALLEST_TASK_POSTS)))


def _worth_keeping(plan: Plan, counts: Counts) -> list[str]:
    """The counts that the windows after this run's last will look back on."""
    last = plan.pending["window"].to_numpy().max(initial=0)
    return [
        file.path.name
        for kind, reach in _reaches(plan).items()
        for file in counts.files[kind]
        if file.last > last - reach
    ]

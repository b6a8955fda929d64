"""Finds the first window whose input differs from what the events stage last read."""

from dataclasses import replace

import numpy as np
import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake.ledger import Ledger
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import OF_TOPICS, Stream
from groundswell.lake.timeline import Timeline
from groundswell.runtime.records import CHANGED
from groundswell.runtime.sequential import Plan, plan_replay
from groundswell.stages.events.checkpoints import REVISION, checkpoints_of
from groundswell.stages.topics.holding import held_steps
from groundswell.times import ALL_TIME, Grid, Period

STAGE = "events"
PINNED = ("events.", *OF_TOPICS)


def plan_events(stream: Stream, period: Period = ALL_TIME) -> Plan:
    """It takes every window that has topics. Only a dry run needs `period`, to foresee the topics."""
    timeline, seal = Timeline.of(stream.posts_lake, Grid.of(stream.settings.topics)), read_seal(stream.lake)
    windows = _windows(stream, timeline)
    if seal and not seal.has_events:
        windows, seal = windows.filter(pl.col("window") >= timeline.grid.first_from(seal.before)), None
    plan = plan_replay(
        stream, STAGE, stream.pin.digest_of(PINNED), timeline, windows, checkpoints_of(stream.lake), seal
    )
    # An event's state depends on which window is the last, so one that no longer exists must leave the ledger.
    if not seal and (kept := plan.windows.filter(pl.col("input_version") != 0)).height < plan.windows.height:
        kept = kept.with_columns(reason=pl.lit(CHANGED))
        plan = replace(plan, windows=kept, first=kept["window"][0] if kept.height else None, starts_anew=True)
    return replace(plan, period=period)


def _windows(stream: Stream, timeline: Timeline) -> pl.DataFrame:
    """Earlier steps count even without topics, so that a range of a backfill is judged against its true past."""
    grid, window = timeline.grid, pl.col("window")
    # A window that is still open could name an event by its first few posts.
    is_ready = (pl.col("settings") == stream.pin.digest) & (pl.col("state") != "open")
    topics = Ledger(stream.lake, "topics").read().filter(is_ready)
    # With the run's id, a slice that was read while it was being replaced is read again.
    topics = topics.select(window=grid.step_of(pl.col("window_start")), topics=pl.concat_str("state", "run_id"))
    reached = timeline.steps[timeline.steps < topics["window"][-1] + grid.span] if topics.height else timeline.steps[:0]
    steps = np.union1d(reached, topics["window"].to_numpy())
    posts = {
        "window": steps,
        "n_posts": timeline.posts_before(steps + 1) - timeline.posts_before(steps),
        "posts": timeline.fingerprints(steps, steps + 1 - grid.span),
    }
    version = pl.concat_str(pl.lit(REVISION), "posts", "n_posts", "topics", separator=" ", ignore_nulls=True)
    return (
        pl.DataFrame(posts)
        .with_columns(pl.col("n_posts") * ~window.is_in(held_steps(stream)))
        .join(topics, on="window", how="left", maintain_order="left")
        .select(
            window,
            "n_posts",
            "posts",
            input_version=stable_hash(version).reinterpret(signed=True),
        )
    )

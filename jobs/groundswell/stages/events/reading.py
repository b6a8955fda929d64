"""The tasks that read posts: a sample of each step for the tracker, and then every post for the events' claims."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.hashing import stable_hash
from groundswell.lake.post_range import PostRange
from groundswell.lake.timeline import Timeline
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.moment import Claim
from groundswell.stages.events.method.rules import LIKELY
from groundswell.stages.events.method.words import COLUMNS, hashed

# The tracker sees at most this many posts an hour. An event with a thousandth of a stream's posts still shows.
SAMPLED_AN_HOUR = 5_000
# A task reads the keys of about this many posts at most, and tags about this many.
POSTS_READ, POSTS_TAGGED = 500_000, 50_000
MEMBERS = pl.Schema(
    {
        **dict.fromkeys(["event_id", "source", "id"], pl.String()),
        "created_at": pl.Datetime("us", "UTC"),
        "joined": pl.Int64(),
        "fit": pl.Float64(),
    }
)


@dataclass(frozen=True)
class SampleTask:
    windows: pl.Series
    """Those to read. A held one is not among them."""
    posts: PostRange
    settings: TagSettings

    def run(self) -> pl.DataFrame:
        """The sample is drawn by hash, since the order of posts depends on how they were stored."""
        grid, step = self.posts.grid, pl.col("step")
        lot = stable_hash(pl.concat_str("source", "id", separator="\n")).rank("ordinal").over(step)
        keys = pl.DataFrame(self.posts.read(["source", "id", "created_at"])).with_row_index("position")
        keys = keys.with_columns(step=grid.step_of(pl.col("created_at")))
        drawn = keys.filter(step.is_in(self.windows.implode()), lot <= _most_sampled(grid.stride))
        posts = _content(self.posts, drawn["position"].to_numpy().astype(np.int64))
        return hashed(posts.sort("created_at", "id", "source"), self.settings)


@dataclass(frozen=True)
class ClaimTask:
    posts: PostRange
    claims: list[Claim]
    settings: TagSettings

    def run(self) -> pl.DataFrame:
        """`MEMBERS`: each post as the first claim that it fits took it."""
        posts = _content(self.posts)
        matrix = WordMatrix(hashed(posts, self.settings))
        found = []
        for claim in self.claims:
            start = matrix.row_at(claim.first)
            fits = claim.rule.fits(matrix, start, matrix.row_at(claim.last + 1))
            rows = np.flatnonzero(fits >= LIKELY)
            found.append((start + rows, fits[rows], matrix.steps[start + rows].clip(claim.made)))
        rows, fits, joined = map(np.concatenate, zip(*found, strict=True))
        claimed = np.repeat(np.arange(len(found)), [len(own) for own, _, _ in found])
        ids = pl.Series([claim.event_id for claim in self.claims]).gather(claimed)
        members = posts.select("source", "id", "created_at")[rows]
        members = members.with_columns(event_id=ids, joined=joined, fit=fits.round(3)).select(*MEMBERS)
        return members.unique(["event_id", "source", "id"], keep="first", maintain_order=True)


def plan_sampling(
    timeline: Timeline, windows: pl.DataFrame, checkpoints: list[int], settings: TagSettings
) -> list[SampleTask]:
    """No task reaches across a checkpoint."""
    windows = windows.filter(pl.col("n_posts") > 0)
    numbers = windows["window"].to_numpy()
    runs = windows.with_columns(
        checkpoint=np.searchsorted(checkpoints, numbers, side="right"),
        read=timeline.posts_before(numbers) // POSTS_READ,
        tagged=pl.col("n_posts").clip(0, _most_sampled(timeline.grid.stride)).cum_sum() // POSTS_TAGGED,
    ).partition_by("checkpoint", "read", "tagged")
    return [SampleTask(run["window"], _posts_of(timeline, run["window"]), settings) for run in runs]


def plan_claiming(
    timeline: Timeline, windows: pl.DataFrame, claims: list[Claim], settings: TagSettings
) -> list[ClaimTask]:
    """Only the steps that some claim covers are read, and no held one."""
    steps = windows.filter(pl.col("n_posts") > 0)["window"].to_numpy()
    firsts, lasts = np.array([(claim.first, claim.last) for claim in claims], np.int64).reshape(-1, 2).T
    n_claims = np.sort(firsts).searchsorted(steps, side="right") - np.sort(lasts).searchsorted(steps)
    steps = steps[n_claims > 0]
    # A short stretch between two claims costs less to read than a task does, but a held step must not be read.
    held = np.setdiff1d(timeline.steps, windows.filter(pl.col("n_posts") > 0)["window"].to_numpy())
    runs = pl.DataFrame(
        {"step": steps, "held": held.searchsorted(steps), "size": timeline.posts_before(steps) // POSTS_TAGGED}
    )
    tasks = []
    for run in runs.partition_by("held", "size"):
        own = [claims[place] for place in np.flatnonzero((firsts <= run["step"][-1]) & (lasts >= run["step"][0]))]
        tasks += [
            ClaimTask(shard, own, settings) for shard in _posts_of(timeline, run["step"]).shards(2 * POSTS_TAGGED)
        ]
    return tasks


def _posts_of(timeline: Timeline, steps: pl.Series) -> PostRange:
    return timeline.posts_of(steps[0], steps[-1] + 1 - timeline.grid.span)


def _most_sampled(stride: timedelta) -> int:
    return round(SAMPLED_AN_HOUR * (stride / timedelta(hours=1)))


def _content(posts: PostRange, only: np.ndarray | None = None) -> pl.DataFrame:
    rows = pl.DataFrame(posts.read([*COLUMNS, "created_at"], only)).cast({"tags": pl.List(pl.String)})
    return rows.with_columns(step=posts.grid.step_of(pl.col("created_at")))

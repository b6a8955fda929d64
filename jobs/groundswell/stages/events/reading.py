"""The tasks that read posts: a sample of each step for the tracker, and then every post for the events' claims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from math import ceil

import numpy as np
import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.lake.post_range import PostRange
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import spill, spilled
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.moment import Claim
from groundswell.stages.events.method.words import COLUMNS, OWN_KEY, POSTS, hashed
from groundswell.times import Grid

# The tracker sees at most this many posts an hour. An event with a thousandth of a stream's posts still shows.
SAMPLED_AN_HOUR = 5_000
# A task hashes at most so many posts, and draws its sample from at most so many. Small steps are read together.
POSTS_A_TASK, READ_A_TASK = 60_000, 400_000


@dataclass(frozen=True)
class Shard:
    posts: PostRange
    first: int
    last: int
    """It may have only some posts of these steps."""
    settings: TagSettings
    folder: LakePath
    words: LakePath | None = None
    """All its posts, hashed, if the sample had them all."""

    def sample(self) -> tuple[LakePath, "Shard"]:
        """The posts whose lot is low enough for `drawn` to want them, whatever the other shards hold."""
        most, sizes = _most_sampled(self.posts.grid), self.posts.pieces.group_by("step").agg(pl.col("n").sum())
        only = None
        if (sizes["n"] > most).any():
            keys = pl.DataFrame(self.posts.read(["source", "id", "created_at"]))
            n_posts = self.posts.grid.step_of(pl.col("created_at")).replace_strict(*sizes)
            # Ten standard deviations to spare: too few lots never pass.
            is_low = OWN_KEY.cast(float) / 2.0**64 <= (most + 10 * most**0.5 + 50) / n_posts
            only = np.flatnonzero(keys.select(is_low).to_series())
        path = spill(words := self._hashed(only), self.folder)
        return path, replace(self, words=path if words.height == len(self.posts) else None)

    def parts(self) -> Iterator["Shard"]:
        """Small enough to hash every post."""
        first, n, steps = (self.posts.pieces[name].to_numpy() for name in ("first", "n", "step"))
        for posts in [self.posts] if self.words else self.posts.shards(POSTS_A_TASK):
            own = steps[(first < posts.end) & (first + n > posts.start)]
            yield replace(self, posts=posts, first=int(own.min()), last=int(own.max()))

    def claimed(self, claims: list[Claim]) -> LakePath:
        """Rows of `event_posts`: each post as an event's first claim that it fits took it."""
        matrix = WordMatrix(posts := spilled(self.words) if self.words else self._hashed())
        bounds = matrix.steps.searchsorted([(claim.first, claim.last + 1) for claim in claims]).tolist()
        found = [claim.rule.fitting(matrix, *own) for claim, own in zip(claims, bounds, strict=True)]
        rows, fits = map(np.concatenate, zip(*found, strict=True))
        claimed = np.repeat(np.arange(len(claims)), [len(own) for own, _ in found])
        joined = np.maximum(matrix.steps[rows], np.array([claim.made for claim in claims])[claimed])
        members = posts["created_at", "source_name", "id"][rows].select(
            pl.Series("event_id", [claim.event_id for claim in claims]).gather(claimed),
            "created_at",
            source="source_name",
            id="id",
            joined_at=self.posts.grid.start_of(pl.lit(pl.Series(joined))),
            fit=fits.round(3),
        )
        return spill(members.unique(["event_id", "source", "id"], keep="first"), self.folder)

    def _hashed(self, only: np.ndarray | None = None) -> pl.DataFrame:
        posts = pl.DataFrame(self.posts.read([*COLUMNS, "created_at"], only)).cast({"tags": pl.List(pl.String)})
        posts = posts.with_columns(step=self.posts.grid.step_of(pl.col("created_at")))
        return hashed(posts, self.settings).hstack(posts.select("created_at", "id", source_name="source", lot=OWN_KEY))


def runs_of(timeline: Timeline, windows: pl.DataFrame, settings: TagSettings, folder: LakePath) -> list[list[Shard]]:
    """Runs of whole steps, each cut into shards. None has a step that is held."""
    steps = windows.filter(pl.col("n_posts") > 0)["window"].to_numpy()
    n_held, n_before = np.setdiff1d(timeline.steps, steps).searchsorted(steps), timeline.posts_before(steps)
    n_posts = timeline.posts_before(steps + 1) - n_before
    # Each step's share of a task. A run ends once it has half of one.
    shares = np.maximum(n_posts.clip(max=_most_sampled(timeline.grid)) / POSTS_A_TASK, n_posts / READ_A_TASK)
    cuts, runs = np.flatnonzero(np.diff(n_held) + np.diff(np.floor(2 * (shares.cumsum() - shares)))) + 1, []
    for run, share in zip(np.split(steps, cuts), np.split(shares, cuts), strict=True) if len(steps) else []:
        first, last = run[[0, -1]].tolist()
        posts = timeline.posts_of(first, last + 1 - timeline.grid.span)
        shards = posts.shards(ceil(len(posts) / share.sum()))
        runs.append([Shard(own, first, last, settings, folder) for own in shards])
    return runs


def sampled(runs: list[list[Shard]], engine: Engine) -> list[list[tuple[LakePath, Shard]]]:
    samples = iter(engine.map(Shard.sample, [shard for run in runs for shard in run], "Sampling"))
    return [[next(samples) for _ in run] for run in runs]


def drawn(samples: list[tuple[LakePath, Shard]]) -> pl.DataFrame:
    """A run's sample. It is drawn by hash, since the order of posts depends on how they were stored."""
    posts: pl.DataFrame = pl.concat(spilled(path) for path, _ in samples)
    posts = posts.filter(pl.col("lot").rank("ordinal").over("step") <= _most_sampled(samples[0][1].posts.grid))
    return posts.sort("created_at", "id", "source_name").select(*POSTS)


def _most_sampled(grid: Grid) -> int:
    return round(SAMPLED_AN_HOUR * (grid.stride / timedelta(hours=1)))

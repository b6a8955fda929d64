"""Makes the rows of `event_history`: chooses the posts that show each rise, reads them, and has them described."""

from dataclasses import dataclass

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.stages.events.method.describe import described
from groundswell.stages.events.method.tracker import Rise, Tracker
from groundswell.stages.events.method.words import COLUMNS
from groundswell.times import Grid

TYPICAL_POSTS, EARLY_POSTS = 40, 300
# Above this, posts are equally typical. The very best fits are all those with the event's hashtag.
SURE_FIT = 0.9
RISES_A_TASK = 1_000
# Fewer are not worth a core of their own.
FEWEST_RISES = 200


@dataclass(frozen=True)
class _Task:
    stream: Stream
    grid: Grid
    day: int
    rises: list[Rise]
    shortlist: pl.DataFrame
    files: list[LakePath]

    def run(self) -> pl.DataFrame:
        cited = _cited(self.rises, *_best_and_earliest(self.shortlist, self.grid), self.day)
        days, times = set(cited["created_at"].dt.date()), cited["created_at"]
        stored = StoreTable(self.stream.posts_lake, "posts").scan([path for path in self.files if day_of(path) in days])
        posts = stored.select(*COLUMNS, "created_at").filter(pl.col("created_at").is_between(times.min(), times.max()))
        posts = posts.join(cited.lazy(), on="id", how="semi")
        rows = described(
            self.rises, cited.drop("created_at"), posts.collect(engine="streaming"), self.stream.settings.tags
        )
        facts = [
            (each.event_id, each.step, each.kind, each.reason, each.strength, each.per_week) for each in self.rises
        ]
        names = ["event_id", "step", "kind", "reason", "strength", "per_week"]
        judged = pl.DataFrame(facts, names, schema_overrides={"per_week": pl.Float64}, orient="row")
        rows = judged.with_row_index("rise").join(rows, on="rise")
        return contract("event_history").conform(rows.with_columns(window_start=self.grid.start_of(pl.col("step"))))


def history(stream: Stream, tracker: Tracker, shortlist: pl.DataFrame, engine: Engine) -> pl.DataFrame:
    """`shortlist` has the `shortlisted` posts of every event that rose."""
    files, tasks = StoreTable(stream.posts_lake, "posts").files() if tracker.rises else [], []
    n_tasks = -(-len(tracker.rises) // RISES_A_TASK)
    if (most := len(tracker.rises) // FEWEST_RISES) > n_tasks:
        n_tasks = min(most, -(-n_tasks // engine.slots) * engine.slots)
    for number in range(n_tasks):
        rises = tracker.rises[len(tracker.rises) * number // n_tasks : len(tracker.rises) * (number + 1) // n_tasks]
        own = shortlist.filter(pl.col("event_id").is_in([rise.event_id for rise in rises]))
        tasks.append(_Task(stream, tracker.grid, tracker.day, rises, own, files))
    return pl.concat([contract("event_history").empty(), *engine.map(_Task.run, tasks, "Describing events")])


def shortlisted(members: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Of any rows of `event_posts`, those that a rise may cite."""
    return pl.concat(_best_and_earliest(members, grid)).select(members.columns).unique(["event_id", *KEY])


def _best_and_earliest(members: pl.DataFrame, grid: Grid) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Whatever step a rise is at, its posts are among the best or the earliest of those that joined together."""
    members = members.with_columns(step=grid.step_of(pl.col("created_at")), joined=grid.step_of(pl.col("joined_at")))
    best = members.sort(-pl.col("fit").clip(upper_bound=SURE_FIT), stable_hash(pl.col("id")), "source")
    early, place = members.sort("created_at", "id", "source"), pl.int_range(pl.len())
    return (
        best.filter(place.over("event_id", "step", "joined") < TYPICAL_POSTS),
        early.filter(place.over("event_id", "joined") < EARLY_POSTS),
    )


def _cited(rises: list[Rise], best: pl.DataFrame, early: pl.DataFrame, day: int) -> pl.DataFrame:
    """Each rise knows only the posts that had joined by then."""
    when = pl.DataFrame([(rise.event_id, rise.step) for rise in rises], ["event_id", "risen"], orient="row")
    when, place = when.with_row_index("rise"), pl.int_range(pl.len()).over("rise")
    best, early = (
        posts.join(when, on="event_id", maintain_order="left").filter(pl.col("joined") <= pl.col("risen"))
        for posts in (best, early)
    )
    # The last day's posts say why it rose. Where those are few, earlier ones keep a sequel from naming the whole.
    typical = best.sort(pl.col("step") <= pl.col("risen") - day, maintain_order=True).filter(place < TYPICAL_POSTS)
    both = pl.concat(
        [typical.with_columns(is_typical=True), early.filter(place < EARLY_POSTS).with_columns(is_typical=False)]
    )
    return both.group_by("rise", *KEY, "created_at", maintain_order=True).agg(
        pl.col("is_typical").any(), is_early=~pl.col("is_typical").all()
    )

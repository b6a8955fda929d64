"""Makes the rows of `event_history`: chooses the posts that show each rise, reads them, and has them described."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import Engine
from groundswell.stages.events.method.describe import described
from groundswell.stages.events.method.tracker import Rise, Tracker
from groundswell.stages.events.method.words import COLUMNS

TYPICAL_POSTS, EARLY_POSTS = 40, 300
# Above this, posts are equally typical. The very best fits are all those with the event's hashtag.
SURE_FIT = 0.9
RISES_A_TASK = 1_000


@dataclass(frozen=True)
class _Task:
    stream: Stream
    rises: list[Rise]
    cited: pl.DataFrame
    files: list[Path]

    def run(self) -> pl.DataFrame:
        stored = StoreTable(self.stream.posts_lake, "posts").scan(self.files).select(*COLUMNS, "created_at")
        posts = stored.filter(pl.col("id").is_in(self.cited["id"].unique().implode())).collect(engine="streaming")
        rows = described(self.rises, self.cited.drop("created_at"), posts, self.stream.settings.tags)
        facts = [
            (each.event_id, each.step, each.kind, each.reason, each.strength, each.per_week) for each in self.rises
        ]
        names = ["event_id", "step", "kind", "reason", "strength", "per_week"]
        judged = pl.DataFrame(facts, names, schema_overrides={"per_week": pl.Float64}, orient="row")
        return judged.with_row_index("rise").join(rows, on="rise")


def history(stream: Stream, tracker: Tracker, members: pl.DataFrame, engine: Engine) -> pl.DataFrame:
    """`members` are the rows of `event_posts` for every event that rose."""
    grid, files = tracker.grid, StoreTable(stream.posts_lake, "posts").files()
    members = members.with_columns(step=grid.step_of(pl.col("created_at")), joined=grid.step_of(pl.col("joined_at")))
    # Whatever step a rise is at, its posts are among the best or the earliest of those that joined together.
    together, place = ["event_id", "step", "joined"], pl.int_range(pl.len())
    best = members.sort(-pl.col("fit").clip(upper_bound=SURE_FIT), stable_hash(pl.col("id")), "source").filter(
        place.over(together) < TYPICAL_POSTS
    )
    early = members.sort("created_at", "id", "source").filter(place.over("event_id", "joined") < EARLY_POSTS)
    tasks = []
    for first in range(0, len(tracker.rises), RISES_A_TASK):
        rises = tracker.rises[first : first + RISES_A_TASK]
        cited = _cited(rises, best, early, tracker.day)
        days = set(cited["created_at"].dt.date())
        tasks.append(_Task(stream, rises, cited, [path for path in files if day_of(path) in days]))
    parts = engine.map(_Task.run, tasks, "Describing events")
    terms = contract("event_history")
    dated = (terms.conform(part.with_columns(window_start=grid.start_of(pl.col("step")))) for part in parts)
    return pl.concat([terms.empty(), *dated])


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

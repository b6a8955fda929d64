"""Reads the reading queue in the order that a reader asks for, and takes stories out of it."""

from datetime import UTC, datetime, timedelta
from typing import Literal

import polars as pl

from groundswell.lake.delta import StoreTable
from groundswell.lake.ledger import Ledger
from groundswell.lake.posts import KEY, PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.stages.stories.leads import follow_up_terms
from groundswell.stages.stories.plan import STAGE
from groundswell.times import EPOCH, Period

Order = Literal["arrival", "citations", "fair"]
# More could reach back before the year 1.
LONGEST_WAIT = timedelta(days=36_500)
RECENT = timedelta(days=7)


def reading_list(stream: Stream, order: Order, max_wait: timedelta) -> pl.DataFrame:
    """The unread stories with their first posts. A post that has since been deleted is left out."""
    read = StoreTable(stream.lake, "read_stories").scan().collect()
    queued = read_table(stream.lake, "reading_queue").join(read, on="story_id", how="anti", maintain_order="left")
    since = queued["created_at"][0] if queued.height else datetime.now(UTC)
    posts = PostStore(stream.posts_lake).scan(Period(since)).select(*KEY, "title", "text", "author", "url")
    waiting = posts.join(queued.lazy(), on=KEY).collect()
    ordered = in_order(waiting, order, computed_until(stream) - min(max_wait, LONGEST_WAIT))
    return ordered.select("created_at", "n_citations", "source", "id", "author", "title", "text", "url", "story_id")


def with_follow_ups(stream: Stream, stories: pl.DataFrame) -> pl.DataFrame:
    """Adds `followed_by`, the commonest words of each story's recent follow-ups."""
    terms = follow_up_terms(stream.lake, Period(computed_until(stream) - RECENT), stories["story_id"])
    return stories.join(terms.rename({"terms": "followed_by"}), on="story_id", how="left", maintain_order="left")


def in_order(stories: pl.DataFrame, order: Order, overdue_before: datetime) -> pl.DataFrame:
    """`fair` alternates the most cited of the stories that are not overdue with the oldest of those that are."""
    by_arrival = stories.sort("created_at", "id", "source")
    if order == "arrival":
        return by_arrival
    is_overdue = (pl.col("created_at") < overdue_before) & (order == "fair")
    ranked = by_arrival.sort(pl.when(is_overdue).then(0).otherwise(-pl.col("n_citations")), maintain_order=True)
    return ranked.sort(pl.int_range(pl.len()).over(is_overdue), is_overdue)


def mark_read(stream: Stream, stories: pl.DataFrame) -> None:
    marks = stories.select("story_id").with_columns(read_at=datetime.now(UTC), leaves_at=computed_until(stream))
    StoreTable(stream.lake, "read_stories").upsert(marks)


def computed_until(stream: Stream) -> datetime:
    """The stream's own present, so that an archive's stories do not all count as overdue."""
    windows = Ledger(stream.lake, STAGE).read().filter(pl.col("n_posts") > 0)
    starts: list[datetime] = windows["window_start"].tail(1).to_list()
    return starts[0] + stream.settings.topics.stride if starts else EPOCH

"""What the tasks of the events DAG do."""

from datetime import datetime

import polars as pl

from groundswell.app.scheduled.running import advance
from groundswell.config import load_settings
from groundswell.lake.ledger import Ledger
from groundswell.lake.streams import Stream
from groundswell.stages.stories.plan import plan_stories
from groundswell.times import ALL_TIME, Period


def follow_topics(name: str) -> str:
    """Advances a sequential stage as far as topics reach, since a run that an asset triggers has no interval."""
    stream = Stream.open(load_settings())
    topics = Ledger(stream.lake, "topics").read()
    if topics.is_empty():
        return "No topics have been published yet."
    last = topics["window_start"][-1]
    # Events replay whatever has changed, and take no notice of a start.
    revised = _first_revised(stream, topics) if name == "stories" else None
    period = Period(revised or last, last + stream.settings.topics.stride)
    return advance(name, stream, period)


def _first_revised(stream: Stream, topics: pl.DataFrame) -> datetime | None:
    """The first window whose topics have taken in a change that its stories have not.

    Starting there keeps each old deletion from replaying the whole stream. Versions decide, not clocks, since a
    backfill's runs publish in any order and long after they began.
    """
    changed = plan_stories(stream, ALL_TIME).windows.filter(reason="posts changed")
    stories = Ledger(stream.lake, "stories").read().select("window_start", stories_version="store_version")
    is_ahead = (pl.col("store_version") > pl.col("stories_version")).fill_null(pl.col("n_posts") > 0)
    ahead = topics.join(stories, on="window_start", how="left").filter(is_ahead)
    return min(ahead.join(changed, on="window_start", how="semi")["window_start"], default=None)

"""The strongest topics, those of interest to one reader, and the posts that show a topic or an event."""

from collections.abc import Iterator

import polars as pl

from groundswell.config import Settings
from groundswell.errors import SettingsError
from groundswell.lake.posts import PostStore
from groundswell.lake.streams import Stream
from groundswell.stages.topics.method.personalise import personalise
from groundswell.stages.topics.plan import reach_of
from groundswell.times import Period

HIGHLIGHTS = 10
LEADING_TAGS = 3


def strongest_topics(stream: Stream, topics: pl.DataFrame) -> pl.DataFrame:
    """In time order, one a window. A topic that lasts is shown once, and one busy day does not take every place."""
    topics = topics.sort("score", descending=True, maintain_order=True)
    topics = topics.filter(pl.col("window_start").is_first_distinct())
    leads_its_day = pl.col("window_start").dt.date().is_first_distinct()
    topics = topics.sort(
        leads_its_day & (leads_its_day.cum_sum() <= HIGHLIGHTS // 2), descending=True, maintain_order=True
    )
    chosen: list[int] = []
    shown: list[set[str]] = []
    for row, tags in enumerate(topics["tags"].list.head(LEADING_TAGS)):
        if not any(2 * len(other.intersection(tags)) > len(tags) for other in shown):
            chosen.append(row)
            shown.append(set(tags))
        if len(chosen) == HIGHLIGHTS:
            break
    strongest = topics[chosen].sort("window_start", "rank")
    samples = sample_texts(stream, strongest.with_columns(pl.col("post_ids", "post_sources").list.head(1)))
    return strongest.with_columns(sample=samples.list.first())


def sample_texts(stream: Stream, topics: pl.DataFrame) -> pl.Series:
    """For each topic, the texts of its sample posts. A post deleted since is left out."""
    if topics.is_empty():
        return pl.Series(dtype=pl.List(pl.String))
    settings, starts = stream.settings.topics, topics["window_start"].sort()
    period = Period(starts[0] - reach_of(stream).posts * settings.stride, starts[-1] + settings.window)
    return _texts(stream, topics.select(id="post_ids", source="post_sources"), period)


def first_reports(stream: Stream, events: pl.DataFrame) -> pl.Series:
    """For each of at least one event, the text of its first report, if it has one."""
    period = Period(min(events["onset"]), max(events["last_seen"]) + stream.settings.topics.window)
    keys = events.select(id=pl.concat_list("first_post_id"), source=pl.concat_list("first_post_source"))
    return _texts(stream, keys, period).list.first()


def _texts(stream: Stream, lists: pl.DataFrame, period: Period) -> pl.Series:
    keys = lists.with_row_index("row").explode("id", "source")
    posts = PostStore(stream.posts_lake).scan(period).filter(pl.col("id").is_in(keys["id"].unique().implode()))
    texts = posts.select(
        "source", "id", text=pl.concat_str("title", "text", separator=" · ", ignore_nulls=True)
    ).collect()
    joined = keys.join(texts, on=["source", "id"], how="left", maintain_order="left")
    return joined.group_by("row", maintain_order=True).agg(pl.col("text").drop_nulls())["text"]


def by_interest(settings: Settings, table: str, parts: Iterator[pl.DataFrame], interest: str) -> Iterator[pl.DataFrame]:
    """Nothing is stored, so each reader can have their own interests."""
    if table != "topics":
        raise SettingsError("An interest re-ranks only the table 'topics'.")
    stream = Stream.as_pinned(settings)
    return (personalise(topics, sample_texts(stream, topics), interest) for topics in parts)

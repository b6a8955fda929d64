"""Turns a method's topics into rows for people: a rank, a label, and typical posts."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from groundswell.config.tags import TagSettings
from groundswell.stages.topics.method.base import Scene, Topic
from groundswell.stages.topics.method.counting import binary_matrix
from groundswell.stages.topics.method.labels import label_topics
from groundswell.text.tags import columns_needed
from groundswell.times import Ints

SAMPLE_POSTS, FEWEST_SAMPLE_POSTS = 10, 3
# A topic's first tag weighs a half of this, its second a third, and so on. Whole numbers add up the same in any order.
TAG_WEIGHT = 10_000
ReadPosts = Callable[[Sequence[str], Ints], pa.Table]
"""Gives columns of the scene's posts at sorted, distinct positions."""


def describe(
    scene: Scene, topics: Sequence[Topic], read: ReadPosts, tag_settings: TagSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `topics`, by `window` and without ids; and the `source` and `id` of all the posts of each `topic`.

    There must be at least one topic.
    """
    names = scene.incidence.tags["tag"].gather(np.concatenate([topic.tags for topic in topics]))
    owners = np.repeat(np.arange(len(topics)), [len(topic.tags) for topic in topics])
    owned = pl.DataFrame({"topic": owners, "tags": names}).unique(maintain_order=True)
    tags = owned.group_by("topic", maintain_order=True).agg("tags")["tags"]

    members, samples, posts = _typical_posts(scene, topics, read, columns_needed(tag_settings))
    by_topic = samples.group_by("topic", maintain_order=True).agg(post_ids="id", post_sources="source")
    rows = pl.DataFrame(
        {
            "window": [topic.window for topic in topics],
            "score": pl.Series([topic.score for topic in topics], dtype=pl.Float64),
            "n_posts": [len(topic.posts) for topic in topics],
            "n_expected": pl.Series([topic.n_expected for topic in topics], dtype=pl.Float64),
            "tags": tags,
            "label": label_topics(tags, samples["topic"], posts, tag_settings),
        }
    )
    return rows.with_columns(*by_topic.drop("topic"), rank=pl.int_range(1, pl.len() + 1).over("window")), members


def _typical_posts(
    scene: Scene, topics: Sequence[Topic], read: ReadPosts, columns: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pa.Table]:
    """Each topic's posts, its sample posts, and the samples' `columns`.

    Those with most of its leading tags come first, and an author's second post after everyone's first. Copies of a text
    are left out, unless there are too few posts without them.
    """
    members = _matrix([topic.posts for topic in topics], scene.incidence.n_posts)
    tags = _matrix([np.array(list(dict.fromkeys(topic.tags))) for topic in topics], scene.incidence.tags.height)
    tags.data[:] = TAG_WEIGHT // (2 + np.arange(tags.nnz) - np.repeat(tags.indptr[:-1], np.diff(tags.indptr)))
    fit = (members + scene.incidence.summed(lambda carriers: (tags @ carriers).multiply(members))).tocoo()
    candidates = pl.DataFrame(_read_at(fit.col, read, ["id", "source", "created_at"])).with_columns(
        *scene.incidence.keys_of(fit.col).drop("n_tags"), topic=fit.row, fit=fit.data, post=fit.col
    )
    repeats = [(pl.col(key) != 0) & ~pl.struct("topic", key).is_first_distinct() for key in ("text_key", "author_key")]
    samples = (
        candidates.sort("topic", -pl.col("fit"), "created_at", "id", "source")
        .with_columns(is_copy=repeats[0], is_same_author=repeats[1])
        .sort("topic", "is_copy", "is_same_author", maintain_order=True)
        .filter(
            pl.int_range(pl.len()).over("topic") < pl.when("is_copy").then(FEWEST_SAMPLE_POSTS).otherwise(SAMPLE_POSTS)
        )
    )
    return (
        # A window's posts come in the order of their files, which compaction changes.
        candidates.select("topic", "source", "id").sort("topic", "source", "id"),
        samples,
        _read_at(samples["post"].to_numpy(), read, columns),
    )


def _read_at(posts: Ints, read: ReadPosts, columns: list[str]) -> pa.Table:
    wanted, position = np.unique(posts, return_inverse=True)
    return read(columns, wanted).take(position)


def _matrix(rows: list[Ints], n_columns: int) -> sparse.csr_array:
    offsets = np.cumulative_sum([len(row) for row in rows], include_initial=True)
    return binary_matrix(np.concatenate(rows), offsets, n_columns)

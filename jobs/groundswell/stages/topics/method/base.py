"""What a topic method is given and gives back. All methods share the counting before and the describing after."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from groundswell.config.topics import TopicSettings
from groundswell.stages.topics.method.incidence import Incidence
from groundswell.times import Ints


@dataclass(frozen=True)
class Scene:
    """Some windows to rank, with their look-back. Windows are numbered by step from 1970."""

    settings: TopicSettings
    targets: range
    """The windows to rank. Some may be empty."""
    windows: pl.DataFrame
    """Each `window` of the targets and their look-back, with its `n_posts`."""
    incidence: Incidence
    """The qualifying tags of the targets and of `Reach.posts` earlier windows, ordered by window and tag."""
    read_pairs: Callable[[], pl.DataFrame]
    tag_history: pl.LazyFrame
    """`window`, `key`, `n`, `voices` and `has_crowd` of every tag in the targets and `Reach.tags` windows before."""

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The incidence's pairs: its rows `a` < `b`, `window`, `key`, `n_both`, `shift` and `score`."""
        return self.read_pairs()


@dataclass(frozen=True)
class Topic:
    window: int
    score: float
    tags: list[int]
    """Rows of the incidence, most telling first."""
    posts: Ints
    """Columns of the incidence."""
    n_expected: float | None = None


@dataclass(frozen=True)
class Reach:
    """How many earlier windows a method looks at. Pairs are always measured, over twice `topics.history`."""

    posts: int = 0
    """Windows whose posts it needs. It is also how long a topic outlives its posts."""
    tags: int = 0
    """Windows whose tag counts it needs."""


@dataclass(frozen=True)
class Method:
    find_topics: Callable[[Scene], Iterable[Topic]]
    """Each window's best `topics.top` topics, best first. Those of a user's method are sorted and cut for it."""
    reach: Callable[[TopicSettings], Reach] = lambda _: Reach()
    needs_voices: bool = False
    revision: int = 0
    """Raise it when the method gives other topics for the same posts. The next run then computes them again."""

"""All that tracking carries from one step to the next. It holds hashes, and no post's text, id or author."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from groundswell.stages.events.method.background import Background
from groundswell.stages.events.method.judging import Kind
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.rules import Rule
from groundswell.stages.events.method.scale import Scale
from groundswell.stages.events.method.words import POSTS
from groundswell.text.tags.arrays import Flags

WEEK = 7


@dataclass(eq=False)
class Subject:
    """An event while it is tracked."""

    event_id: str
    onset: int
    opened: int
    lively: int
    """The last step at which it was above the usual."""
    is_member: Flags
    """For each recent post."""
    rule: Rule
    kind: Kind
    strength: float = 0.0
    risen: int = 0
    """The step at which it reached its `strength`."""
    story: Rule = field(default_factory=Rule)
    """Its rule at that step."""
    n_posts: int = 0
    most_in_a_day: int = 0
    absorbed: list[str] = field(default_factory=list)
    """The events that have merged into it."""
    merged: int | None = None
    """The step at which it became part of another."""


@dataclass
class State:
    background: Background = field(default_factory=Background)
    recent: pl.DataFrame = field(default_factory=POSTS.to_frame)
    """The posts of yesterday and today, which the background has yet to take in."""
    scale: Scale = field(default_factory=Scale)
    subjects: list[Subject] = field(default_factory=list)
    """The events that are going on, oldest first."""
    past_bursts: dict[int, dict[int, float]] = field(default_factory=dict)
    """For each step of the last week, the surprise of each bursting word's key."""
    past_ids: dict[str, int] = field(default_factory=dict)
    """The events of the last week, and the steps at which they opened."""

    @cached_property
    def matrix(self) -> WordMatrix:
        return WordMatrix(self.recent)

    def take_in(self, posts: pl.DataFrame, day_steps: int, day_length: float) -> None:
        """`posts` are of one day, which has `day_steps` and is `day_length` days long."""
        today = posts["step"][0] // day_steps
        if self.recent.height and self.recent["step"][-1] // day_steps < today:
            self.scale.pass_days(day_length)
            oldest = (today - WEEK - 1) * day_steps
            self.past_bursts = {step: words for step, words in self.past_bursts.items() if step >= oldest}
            self.past_ids = {event_id: step for event_id, step in self.past_ids.items() if step >= oldest}
        n_before = self.recent.height
        while self.recent.height and (day := self.recent["step"][0] // day_steps) < today - 1:
            n_rows = self.matrix.row_at((day + 1) * day_steps)
            self.background, self.recent = (
                self.background.with_day(self.matrix, n_rows, day_steps),
                self.recent[n_rows:],
            )
            del self.matrix
        for subject in self.subjects:
            kept = subject.is_member[n_before - self.recent.height :]
            subject.is_member = np.append(kept, np.zeros(posts.height, np.bool_))
        self.recent = pl.concat([self.recent, posts], rechunk=True)
        self.matrix = WordMatrix(self.recent)

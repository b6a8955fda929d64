"""What the recent steps said, and what each source's past leads one to expect of them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.stages.events.method.background import Background
from groundswell.stages.events.method.matrix import Floats, WordMatrix
from groundswell.text.tags.arrays import Ints

# A word that a source has never used is taken as used this often.
UNSEEN = 0.5


@dataclass(frozen=True)
class Counts:
    """Each word's votes in the `length` steps up to one step."""

    length: int
    observed: Floats
    expected: Floats
    unjudged: Floats
    """The votes of sources with too little past. They are neither observed nor expected."""
    has_past: bool
    """Whether any source had more posts before these steps than in them."""


class Expectations:
    """A cell is one source's background, or its posts in one recent step."""

    def __init__(self, matrix: WordMatrix, background: Background) -> None:
        self._age = background.n_steps - matrix.steps[0]
        old = background.sources.with_columns(step=pl.lit(np.iinfo(np.int64).min, pl.Int64))
        new = matrix.posts.group_by("step", "source").agg(n_posts=pl.len().cast(float))
        cells = pl.concat([old, new.select(old.columns)]).sort("step", "source").with_row_index("cell")
        self._steps: Ints = cells["step"].to_numpy()
        self._sources: Ints = cells["source"].rank("dense").to_numpy().astype(np.int64) - 1
        self._posts = sparse.csr_array((cells["n_posts"].to_numpy(), (np.arange(cells.height), self._sources)))

        own = matrix.posts.select("step", "source").join(cells, on=["step", "source"], maintain_order="left")["cell"]
        past = background.uses
        past_words = matrix.numbers_of(past["word"].to_numpy())
        past_cells = np.searchsorted(old["source"].to_numpy(), past["source"].to_numpy())
        is_used = past_words < len(matrix.keys)
        places = (np.r_[past_cells[is_used], own.to_numpy()[matrix.rows]], np.r_[past_words[is_used], matrix.words])
        votes = np.r_[past["votes"].to_numpy()[is_used], matrix.votes]
        self._votes = sparse.csr_array((votes, places), shape=(cells.height, len(matrix.keys)))

    def counts(self, steps: Ints, length: int, day: int) -> list[Counts]:
        """Each source is compared with its own past, so its outage or arrival changes nothing for the others.

        A source is left out while it has less past than present, unless every source is so new.
        """
        is_past, is_now = self._steps <= (steps - length)[:, None], self._within(steps, length)
        n_now, n_past = is_now @ self._posts, is_past @ self._posts
        is_known = (n_past >= n_now) & (n_past > 0)
        # Fewer posts make the usual words no rarer: a file may hide a silent source among the others.
        by_time = length / (self._age + steps - length + 1).clip(length)
        growth = np.maximum(n_now / n_past.clip(1), by_time[:, None]) * is_known
        expected = (is_past * growth[:, self._sources]) @ self._votes
        if length < day:
            # What was said at this time yesterday is a habit, or no longer new.
            expected = np.maximum(expected, self._within(steps - day, length) @ self._votes)
        n_known = (is_known * n_now).sum(axis=1)
        expected += (UNSEEN * (growth * n_now).sum(axis=1) / n_known.clip(1))[:, None]
        has_past = is_known.any(axis=1)
        is_judged = is_known[:, self._sources] | ~has_past[:, None]
        observed, unjudged = ((is_now & flags) @ self._votes for flags in (is_judged, ~is_judged))
        return [Counts(length, *row) for row in zip(observed, expected, unjudged, has_past.tolist(), strict=True)]

    def _within(self, steps: Ints, length: int) -> np.ndarray:
        return (self._steps > (steps - length)[:, None]) & (self._steps <= steps[:, None])

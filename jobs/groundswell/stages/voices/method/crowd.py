"""A collection's authors, and all that they are ranked by, as numbers."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.stages.collections.method.areas import Area
from groundswell.times import EPOCH

Floats = NDArray[np.float64]
Columns = dict[str, NDArray[Any]]
"""A table. A call to NumPy costs a fiftieth of one to Polars, which decides the time of a small collection."""


@dataclass(frozen=True)
class Scene:
    """When and where the event happened."""

    start: datetime | None = None
    """Without it, the first post stands in."""
    area: Area | None = None
    epicentre: tuple[float, float] | None = None


@dataclass(frozen=True)
class Crowd:
    """An author's `voice` is their place in the order of first posts. `at` is a time, in microseconds."""

    start: int
    names: pl.DataFrame
    """`source`, `author` and `first_posted_at`."""
    authors: Columns
    """`at`, and `listed_followers` and `listed_followees`, on topic or not."""
    posts: Columns
    """In order: `voice`, `at`, and what the method needs."""
    follows: Columns
    """`voice` follows `other`."""
    relays: Columns
    """`voice` passes on `other`, first seen `at`."""
    places: Columns
    """`voice`, `at`, `is_inside`, and `is_exact` for a post's coordinates as against a profile's town."""

    def __len__(self) -> int:
        return self.names.height

    def before(self, end: datetime) -> "Crowd":
        """Posts and authors are in time order, so these are the heads of the same columns, and no copies."""
        limit = microseconds(end)
        n_authors, n_posts = (int(rows["at"].searchsorted(limit)) for rows in (self.authors, self.posts))
        follows = self.follows
        if n_authors < len(self):
            follows = rows_of(follows, (follows["voice"] < n_authors) & (follows["other"] < n_authors))
        return replace(
            self,
            names=self.names.slice(0, n_authors),
            authors=rows_of(self.authors, slice(n_authors)),
            posts=rows_of(self.posts, slice(n_posts)),
            follows=follows,
            relays=rows_of(self.relays, self.relays["at"] < limit),
            places=rows_of(self.places, (self.places["at"] < limit) & (self.places["voice"] < n_authors)),
        )

    def sums(self, voices: NDArray[Any], values: NDArray[Any] | None = None) -> Floats:
        """For each author, the sum of their values, or how often they are among `voices`."""
        return np.bincount(voices, values, len(self)).astype(np.float64, copy=False)

    def means(self, voices: NDArray[Any], values: NDArray[Any]) -> Floats:
        """NaN for an author with no value."""
        counts = self.sums(voices)
        return self.sums(voices, values) / np.where(counts > 0, counts, np.nan)

    def n_followers(self) -> Floats:
        return self._count("author_followers", "listed_followers")

    def n_followees(self) -> Floats:
        return self._count("author_following", "listed_followees")

    def share_inside(self, *, is_exact: bool) -> Floats:
        own = rows_of(self.places, self.places["is_exact"] == is_exact)
        return self.means(own["voice"], own["is_inside"])

    def _count(self, stated: str, listed: str) -> Floats:
        """What each author's latest post says, or the length of their list if that is greater."""
        is_known, counts = ~np.isnan(self.posts[stated]), np.zeros(len(self))
        # Of several values for one place, NumPy keeps the last.
        counts[self.posts["voice"][is_known]] = self.posts[stated][is_known]
        return np.maximum(counts, self.authors[listed])


def rows_of(table: Columns, rows: slice | NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def microseconds(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)

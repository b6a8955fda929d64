"""A collection's authors, their posts, and who follows whom among them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.authors import is_somebody
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.voices.method.numbering import NOBODY, Numbering, Numbers, key_of

Floats = NDArray[np.float64]
FOLLOWS_A_BATCH = 1_000_000


@dataclass(frozen=True)
class Scene:
    """When and where the event happened."""

    start: datetime | None = None
    """Without it, the first post stands in."""
    area: Area | None = None
    epicentre: tuple[float, float] | None = None


@dataclass(frozen=True)
class Edges:
    """From each of `tails` to the same place in `heads`, by authors' numbers."""

    tails: Numbers
    heads: Numbers

    def among(self, n_authors: int) -> "Edges":
        is_kept = (self.tails < n_authors) & (self.heads < n_authors)
        return Edges(self.tails[is_kept], self.heads[is_kept])


@dataclass(frozen=True)
class Crowd:
    """Authors are numbered by their first post, so those of an earlier day come first."""

    scene: Scene
    posts: pl.DataFrame
    """In order, each with its author's number as `voice`."""
    authors: pl.DataFrame
    """`source`, `author`, `first_posted_at`, and `listed_followers` and `listed_followees`, on topic or not."""
    numbering: Numbering
    follows: Edges
    located: pl.DataFrame
    """`voice`, `created_at`, `latitude` and `longitude` of their posts with coordinates, on topic or not."""

    @classmethod
    def of(cls, scene: Scene, posts: pl.DataFrame, follows: pl.LazyFrame, located: pl.DataFrame) -> "Crowd":
        """`posts` are in time order. Those without an author, or from before the event, are left out."""
        scene = replace(scene, start=scene.start or posts["created_at"].min())  # type: ignore[arg-type]
        posts = posts.filter(
            is_somebody(pl.col("author")), pl.col("created_at") >= pl.lit(scene.start, posts["created_at"].dtype)
        )
        numbering, voices = Numbering.of(posts.select(key_of("author")).to_series())
        posts = posts.with_columns(voice=voices)
        firsts = posts.filter(pl.col("voice") > pl.col("voice").cum_max().shift(fill_value=NOBODY))
        authors = firsts.select("source", "author", first_posted_at="created_at")
        edges, listed = _among_authors(follows, numbering, authors.height)
        located = located.with_columns(voice=numbering.find(located.select(key_of("author")).to_series()))
        return cls(scene, posts, authors.hstack(listed), numbering, edges, located.filter(pl.col("voice") != NOBODY))

    def __len__(self) -> int:
        return self.authors.height

    def before(self, end: datetime) -> "Crowd":
        """Posts and authors are in time order, so these are the heads of the same columns, and no copies."""
        authors = self.authors.head(int((self.authors["first_posted_at"] < end).sum()))
        return replace(
            self,
            posts=self.posts.head(int((self.posts["created_at"] < end).sum())),
            authors=authors,
            follows=self.follows if authors.height == len(self) else self.follows.among(authors.height),
            located=self.located.filter(pl.col("created_at") < end, pl.col("voice") < authors.height),
        )

    def sums(self, voices: NDArray[Any] | pl.Series, values: NDArray[Any] | pl.Series | None = None) -> Floats:
        """For each author, the sum of their values, or how often they are among `voices`."""
        return np.bincount(voices, values, len(self)).astype(np.float64, copy=False)

    def n_followers(self) -> Floats:
        return self._count("author_followers", "listed_followers")

    def n_followees(self) -> Floats:
        return self._count("author_following", "listed_followees")

    def means(self, voices: pl.Series, values: NDArray[Any] | pl.Series) -> Floats:
        """NaN for an author with no value."""
        counts = self.sums(voices)
        return self.sums(voices, values) / np.where(counts > 0, counts, np.nan)

    def _count(self, stated: str, listed: str) -> Floats:
        """What each author's latest post says, or the length of their list if that is greater."""
        known, counts = self.posts.select("voice", stated).drop_nulls(), np.zeros(len(self))
        # Of several values for one place, NumPy keeps the last.
        counts[known["voice"].to_numpy()] = known[stated].to_numpy()
        return counts.clip(self.authors[listed].to_numpy())


def _among_authors(follows: pl.LazyFrame, numbering: Numbering, n_authors: int) -> tuple[Edges, pl.DataFrame]:
    """Only a batch of the names is in memory at once."""
    tails, heads = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    listed = np.zeros((2, n_authors + 1), np.int64)

    def numbered(keys: pl.Series, counts: NDArray[np.int64]) -> Numbers:
        numbers = numbering.find(keys)
        counts += np.bincount(numbers - NOBODY, minlength=n_authors + 1)
        return numbers

    batches = follows.select(key_of("follower"), key_of("followee")).collect_batches(chunk_size=FOLLOWS_A_BATCH)
    with ThreadPoolExecutor(2) as pool:
        for keys in batches:
            head, tail = pool.map(numbered, (keys["followee"], keys["follower"]), listed)
            is_kept = (tail != NOBODY) & (head != NOBODY)
            tails.append(tail[is_kept])
            heads.append(head[is_kept])
    counts = pl.DataFrame({"listed_followers": listed[0, 1:], "listed_followees": listed[1, 1:]})
    return Edges(np.concatenate(tails), np.concatenate(heads)), counts

"""The detector's state before a window."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.config.stories import StorySettings
from groundswell.lake.contracts import contract
from groundswell.lake.packing import pack, unpack
from groundswell.paths import LakePath
from groundswell.stages.stories.method.detector import Detector
from groundswell.stages.stories.method.frequencies import Frequencies
from groundswell.stages.stories.method.saved import Saved
from groundswell.stages.stories.method.source_rank import LINKS
from groundswell.stages.stories.stored import Stored

FIRST_POST = ["story_id", "id", "source", "created_at"]


@dataclass
class State:
    detector: Detector
    frequencies: Frequencies
    firsts: pl.DataFrame
    """The `number` and first post of each saved story."""
    links: pl.DataFrame

    @classmethod
    def fresh(cls, settings: StorySettings) -> "State":
        firsts = contract("stories").empty().select(*FIRST_POST, number=pl.lit(0, pl.Int64))
        return cls(Detector(settings), Frequencies(), firsts, pl.DataFrame(schema=LINKS))

    @classmethod
    def load(cls, path: LakePath, settings: StorySettings) -> "State":
        stored, frequencies = unpack(path.read_bytes(), Stored), Frequencies()
        terms = np.zeros((len(stored.stories), stored.width), stored.terms.dtype)
        terms[_is_used(stored.stories, terms)] = stored.terms
        frequencies.counts[stored.counters] = stored.counts
        detector = Detector(settings, Saved(stored.stories, terms, stored.vectors), stored.n_posts)
        return cls(detector, frequencies, stored.firsts, stored.links)

    def packed(self) -> bytes:
        stories, terms, vectors = self.detector.saved.take(self.detector.saved.live_slots())
        counters = np.flatnonzero(self.frequencies.counts != 0).astype(np.int32)
        return pack(
            Stored(
                n_posts=self.detector.n_posts,
                stories=stories,
                width=terms.shape[1],
                terms=terms[_is_used(stories, terms)],
                vectors=vectors,
                counters=counters,
                counts=self.frequencies.counts[counters],
                firsts=self.firsts,
                links=self.links,
            )
        )


def worth_keeping(windows: Iterable[int]) -> set[int]:
    """The oldest of each doubling of age. They are few, yet a replay goes back only a few times as far as it must."""
    newest_first = sorted(windows, reverse=True)
    return set({(newest_first[0] - window).bit_length(): window for window in newest_first}.values())


def _is_used(stories: np.ndarray, terms: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(terms.shape[1]) < stories["n_terms"][:, None])

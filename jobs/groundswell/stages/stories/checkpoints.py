"""The detector's state before a window."""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.config.stories import StorySettings
from groundswell.lake.contracts import contract
from groundswell.stages.stories.method.detector import Detector
from groundswell.stages.stories.method.frequencies import Frequencies
from groundswell.stages.stories.method.saved import Saved
from groundswell.stages.stories.method.source_rank import LINKS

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
    def load(cls, path: Path, settings: StorySettings) -> "State":
        with path.open("rb") as file, np.load(file) as stored:
            stories, frequencies = stored["stories"], Frequencies()
            terms = np.zeros((len(stories), int(stored["width"])), stored["terms"].dtype)
            terms[_is_used(stories, terms)] = stored["terms"]
            frequencies.counts[stored["counters"]] = stored["counts"]
            detector = Detector(settings, Saved(stories, terms, stored["vectors"]), int(stored["n_posts"]))
            return cls(detector, frequencies, *(pl.read_ipc(stored[name].tobytes()) for name in ("firsts", "links")))

    def save(self, path: Path) -> None:
        stories, terms, vectors = self.detector.saved.take(self.detector.saved.live_slots())
        counters = np.flatnonzero(self.frequencies.counts != 0).astype(np.int32)
        with path.open("wb") as file:
            np.savez(
                file,
                n_posts=self.detector.n_posts,
                stories=stories,
                width=terms.shape[1],
                terms=terms[_is_used(stories, terms)],
                vectors=vectors,
                counters=counters,
                counts=self.frequencies.counts[counters],
                firsts=_as_bytes(self.firsts),
                links=_as_bytes(self.links),
            )


def worth_keeping(windows: Iterable[int]) -> set[int]:
    """The oldest of each doubling of age. They are few, yet a replay goes back only a few times as far as it must."""
    newest_first = sorted(windows, reverse=True)
    return set({(newest_first[0] - window).bit_length(): window for window in newest_first}.values())


def _is_used(stories: np.ndarray, terms: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(terms.shape[1]) < stories["n_terms"][:, None])


def _as_bytes(rows: pl.DataFrame) -> np.ndarray:
    rows.write_ipc(buffer := BytesIO(), compression="lz4")
    return np.frombuffer(buffer.getbuffer(), np.uint8)

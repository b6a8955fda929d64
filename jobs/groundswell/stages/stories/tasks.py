"""The work that an engine does ahead of the detector and beside it. Its bulk data travels as files in staging."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.config.stories import StorySettings
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import spill, spilled
from groundswell.stages.stories.method.search import Partition
from groundswell.stages.stories.method.terms import Array, Terms, count_terms
from groundswell.stages.stories.waves import ORDER, Wave, read_wave, waves_of
from groundswell.times import Ints

# Each task pays once for each distinct word, so small ones cost more in all. Beside embeddings, that is nothing.
FEWEST_SHARE, FEWEST_EMBEDDED_SHARE = 0.1, 0.005
# Splitting text into words takes many times the text's size in memory.
BYTES_AT_ONCE = 16 << 20


@dataclass(frozen=True)
class Prepared:
    posts: pl.DataFrame
    """Their keys and times, in `ORDER`."""
    terms: Terms
    vectors: Array


@contextmanager
def in_background() -> Iterator[Executor]:
    """Does one thing after another. What has not begun when the block ends is dropped."""
    background = ThreadPoolExecutor(1)
    try:
        yield background
    finally:
        background.shutdown(cancel_futures=True)


def prepare(
    timeline: Timeline, steps: Ints, settings: StorySettings, engine: Engine, folder: LakePath
) -> Generator[Prepared]:
    """One wave at a time, while the engine prepares the later ones. The caller closes it."""
    waves = waves_of(timeline, steps, FEWEST_EMBEDDED_SHARE if settings.embeddings else FEWEST_SHARE, engine, folder)
    work, size = partial(_prepare, settings, folder), engine.slots
    with in_background() as background:
        rounds = [
            background.submit(engine.map, work, waves[start : start + size], "Reading stories")
            for start in range(0, len(waves), size)
        ]
        if settings.time_budget:
            # The detector's clock should not count other work.
            wait(rounds)
        for files in rounds:
            for file in files.result():
                yield spilled(file)
                file.unlink()


def _prepare(settings: StorySettings, folder: LakePath, wave: Wave) -> LakePath:
    posts = read_wave(wave)
    chunks = posts.with_columns(chunk=pl.col("text").str.len_bytes().cast(pl.Int64).cum_sum() // BYTES_AT_ONCE)
    terms = [count_terms(own["text"], settings.method, own["language"]) for own in chunks.partition_by("chunk")]
    vectors = np.zeros((posts.height, 0), np.float32)
    if settings.embeddings:
        from groundswell.text.models import embed

        vectors = embed(posts["text"], settings.embedding_model)
    path = spill(Prepared(posts[ORDER], Terms.concat(terms), vectors), folder)
    # Arrow would keep what this thread has freed while the detector runs.
    pa.default_memory_pool().release_unused()
    return path


def search_partitions(engine: Engine, folder: LakePath, partitions: Sequence[Partition]) -> list[Array]:
    files = [spill(partition, folder) for partition in partitions]
    matches = engine.map(_search, files, "Searching stories")
    for file in files:
        file.unlink()
    return matches


def _search(file: LakePath) -> Array:
    partition: Partition = spilled(file)
    return partition.search()

"""Advances the detector over a plan's windows. The engine prepares the posts ahead of it, and makes rows behind it."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice, pairwise

import numpy as np
import polars as pl

from groundswell.lake.delta import StoreTable
from groundswell.paths import LakePath
from groundswell.progress import progress
from groundswell.runtime.engines import Engine
from groundswell.runtime.sequential import Plan
from groundswell.runtime.spilling import spill
from groundswell.stages.stories.checkpoints import State, worth_keeping
from groundswell.stages.stories.method.documents import telling_words
from groundswell.stages.stories.reference import load_reference
from groundswell.stages.stories.rows import Judged, Part, current_tables, make_rows, remember
from groundswell.stages.stories.tasks import Prepared, in_background, prepare, search_partitions
from groundswell.stages.topics.batches import split_into_runs
from groundswell.times import Ints

POSTS_PER_RUN = 25_000
TELLING_WORDS = 6


@dataclass
class Detected:
    windows: pl.DataFrame
    """Those of the plan that were computed. With the counts of `parts`, they become ledger rows."""
    is_from_start: bool
    kept_checkpoints: set[int]
    new_checkpoints: dict[int, LakePath] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    current: dict[str, pl.DataFrame] = field(default_factory=dict)


def compute(plan: Plan, first: int, engine: Engine, folder: LakePath) -> Detected:
    """From the latest checkpoint that is not after window `first`."""
    settings, grid = plan.stream.settings.stories, plan.timeline.grid
    if settings.embeddings:
        from groundswell.text.models import model_files

        model_files(settings.embedding_model)
    usable = plan.checkpoints.up_to(first)
    state = State.load(plan.checkpoints.file(usable[-1]), settings) if usable else State.fresh(settings)
    found = Detected(plan.between(usable[-1] if usable else plan.windows["window"][0]), not usable, set(usable))
    if (busy := found.windows.filter(pl.col("n_posts") > 0)).height:
        replay = _Replay(plan, busy, state, engine, folder)
        kept = worth_keeping([*usable, *replay.ends.values()])
        found.kept_checkpoints &= kept
        replay.drafts = found.new_checkpoints = {end: folder / f"{end}.state" for end in sorted(kept - set(usable))}
        judged, work = replay.waves(), partial(make_rows, grid, state.detector.rules.threshold, folder)
        with closing(judged), in_background() as background:
            # Under a time budget the rows wait for the last wave, so that they do not slow the detector.
            rounds = iter(lambda: list(islice(judged, None if settings.time_budget else engine.slots)), [])
            made = [background.submit(engine.map, work, files, "Making rows") for files in rounds]
            found.parts = [part for parts in made for part in parts.result()]
    found.current = current_tables(state)
    return found


class _Replay:
    """Goes through runs of windows. Between two runs, read stories leave the queue and a checkpoint may be saved."""

    def __init__(self, plan: Plan, windows: pl.DataFrame, state: State, engine: Engine, folder: LakePath) -> None:
        self._plan, self._state, self._engine, self._folder = plan, state, engine, folder
        self._settings, grid = plan.stream.settings.stories, plan.timeline.grid
        self._weights = load_reference(plan, engine, folder) if self._settings.has_okapi_weights else state.frequencies
        read = StoreTable(plan.stream.lake, "read_stories").scan()
        self._leaving = read.select("story_id", window=grid.step_of(pl.col("leaves_at"))).collect()
        self._steps, sizes = windows["window"].to_numpy(), windows["n_posts"].to_numpy()
        self._n_posts = int(sizes.sum())
        # New posts mostly join the last window or the open one, so the next run should find a checkpoint before it.
        breaks = np.append(self._leaving["window"].to_numpy(), [self._steps[-1], grid.step_at(datetime.now(UTC))])
        runs, before = _runs(self._steps, sizes, breaks), np.cumulative_sum(sizes, include_initial=True).tolist()
        # By the number of posts that precede them: the first window of each run, and the one after its last.
        self.starts = {before[first]: int(self._steps[first]) for first, _ in runs}
        self.ends = {before[last + 1]: int(self._steps[last]) + 1 for _, last in runs}
        self.drafts: dict[int, LakePath] = {}

    def waves(self) -> Generator[LakePath]:
        """A file of `Judged` posts for each."""
        waves, n_done = prepare(self._plan.timeline, self._steps, self._settings, self._engine, self._folder), 0
        with closing(waves), progress("Stories", self._n_posts, "posts") as advance:
            for wave in waves:
                size = wave.posts.height
                edges = [0, *(edge - n_done for edge in self.ends if n_done < edge < n_done + size), size]
                pieces = [self._judge(wave, start, end, n_done) for start, end in pairwise(edges)]
                yield spill((wave.terms.words, pieces), self._folder)
                n_done += size
                advance(size)

    def _judge(self, wave: Prepared, start: int, end: int, n_before: int) -> Judged:
        state, timeline, posts = self._state, self._plan.timeline, wave.posts[start:end]
        if self._leaving.height and (window := self.starts.get(n_before + start)) is not None:
            gone = state.firsts.join(self._leaving.filter(pl.col("window") <= window), on="story_id", how="semi")
            state.detector.unqueue(gone["number"].to_numpy())
        times, allowed = posts["created_at"].dt.epoch("us").to_numpy(writable=True), None
        if budget := self._settings.time_budget:
            allowed = budget.total_seconds() / timeline.posts_in(times // timeline.grid.stride_us)
        documents = self._weights.weigh(wave.terms.part(start, end), times, wave.vectors[start:end])
        verdicts = state.detector.detect(documents, allowed, partial(search_partitions, self._engine, self._folder))
        cited = remember(state, posts, verdicts)
        if (window := self.ends.get(n_before + end)) is not None and window in self.drafts:
            self.drafts[window].write_bytes(state.packed())
        return Judged(posts, verdicts, cited, *telling_words(documents, TELLING_WORDS))


def _runs(steps: Ints, sizes: Ints, breaks: Ints) -> list[Ints]:
    """The first and last place among `steps` of each. One also starts at each of `breaks`."""
    # Runs are of consecutive numbers, so the windows are renumbered with a gap at each break and nowhere else.
    numbers = np.arange(len(steps)) + np.searchsorted(np.unique(breaks), steps, side="right")
    return [np.searchsorted(numbers, run) for run in split_into_runs(numbers, sizes, POSTS_PER_RUN)]

"""Tracks events from a checkpoint, to the latest window or until the rest would come out as it was."""

from bisect import bisect
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import polars as pl

from groundswell.lake.packing import pack, unpack
from groundswell.paths import LakePath
from groundswell.progress import progress
from groundswell.runtime.engines import Engine
from groundswell.runtime.records import CHANGED
from groundswell.runtime.sequential import Plan
from groundswell.stages.events.checkpoints import boundaries, tracked_posts
from groundswell.stages.events.method.state import State, Subject
from groundswell.stages.events.method.tracker import Tracker
from groundswell.stages.events.method.words import POSTS
from groundswell.stages.events.reading import Shard, drawn, runs_of, sampled
from groundswell.times import Period


@dataclass
class Replay:
    plan: Plan
    start: int | None
    """The checkpoint's window. With none, it starts from the first."""
    folder: LakePath
    stop: int | None = None
    """The window from which the published rows still hold, if there is one."""
    shards: list[Shard] = field(default_factory=list)
    checkpoints: dict[int, LakePath] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.stream, self.grid = self.plan.stream, self.plan.timeline.grid
        self._stored = self.plan.checkpoints
        # No bytes are the state of a stream that has just begun.
        packed = b"" if self.start is None else self._stored.file(self.start).read_bytes()
        self.tracker = Tracker(self.grid, self.stream.settings.events, unpack(packed, State) if packed else State())
        self.inherited = {subject.event_id: subject.onset for subject in self.tracker.state.subjects}

    @property
    def period(self) -> Period:
        return Period(*(None if edge is None else self.grid.start_time(edge) for edge in (self.start, self.stop)))

    @property
    def windows(self) -> pl.DataFrame:
        """From the start on. Those after the `stop` may have new topics."""
        return self.plan.windows.filter(Period(self.period.start).holds(pl.col("window_start")))

    @property
    def fingerprints(self) -> pl.DataFrame:
        return self.plan.windows.filter(pl.col("n_posts") > 0)["window", "n_posts", "posts"]

    @property
    def subjects(self) -> list[Subject]:
        return [*self.tracker.ended, *self.tracker.state.subjects]

    @property
    def carried_on(self) -> list[Subject]:
        """Those that are going on at the `stop`. Their published rows know how they went on."""
        return [] if self.stop is None else self.tracker.state.subjects

    def run(self, engine: Engine) -> None:
        if self.windows.height:
            with ThreadPoolExecutor(2) as reader:
                self._track(engine, reader)

    def _track(self, engine: Engine, reader: ThreadPoolExecutor) -> None:
        """Once the state equals a stored one, only the events that began before that can still differ."""
        end, tracker = self.windows["window"][-1] + 1, self.tracker
        wanted, comparable = boundaries(end), self._comparable(end)
        cuts, last, converged = sorted(wanted | comparable), None, None
        for step in chain.from_iterable(map(tracker.follow, self._samples(engine, reader))):
            for window in cuts[bisect(cuts, step if last is None else last) : bisect(cuts, step)]:
                packed = self._save(window) if window in wanted else pack(tracker.snapshot())
                if converged is None and window in comparable and packed == self._stored.file(window).read_bytes():
                    converged = window
            if converged is not None and all(each.opened >= converged for each in tracker.state.subjects):
                self.stop = step
                return
            last = step
        for window in (window for window in wanted if last is not None and last < window):
            self._save(window)

    def _save(self, window: int) -> bytes:
        self.checkpoints[window] = self.folder / f"{window}.state"
        self.checkpoints[window].write_bytes(packed := pack(self.tracker.snapshot()))
        return packed

    def _comparable(self, end: int) -> set[int]:
        """The checkpoints that no event can reach back from to a change. None counts if rows are to be made again."""
        path, reasons = tracked_posts(self.stream.lake), set(self.windows["reason"].drop_nulls())
        if self.plan.starts_anew or reasons != {CHANGED} or not path.exists():
            return set()
        both = pl.concat([unpack(path.read_bytes(), pl.DataFrame), self.fingerprints])
        changed = both.filter(both.is_unique())["window"].sort()
        return {own for own in self._stored.up_to(end) if changed.is_empty() or own > changed[-1] + self.tracker.day}

    def _samples(self, engine: Engine, reader: ThreadPoolExecutor) -> Iterator[pl.DataFrame]:
        """Whole days, which are quickest to track. Only a few runs are read ahead: the rest may not be needed."""
        runs = runs_of(self.plan.timeline, self.windows, self.stream.settings.tags, self.folder)
        # While tracking waits, two waves are read. While it works, one leaves it a core.
        size = -(-engine.slots // 2)
        waves = [runs[first : first + size] for first in range(0, len(runs), size)]
        coming = (reader.submit(sampled, wave, engine) for wave in waves)
        posts, day = POSTS.to_frame(), self.tracker.day
        with progress("Tracking events", len(runs), "parts") as advance:
            for wave, _ in pairwise(chain(coming, [Future()])):
                for samples in wave.result():
                    self.shards += [shard for _, shard in samples]
                    steps = (posts := pl.concat([posts, drawn(samples)]))["step"]
                    end = steps.search_sorted(steps[-1] // day * day)
                    yield posts[:end]
                    posts = posts[end:]
                    advance(1)
        yield posts


def state_before(plan: Plan, window: int, engine: Engine) -> bytes:
    """For a seal. Nothing is published."""
    earlier = replace(plan, windows=plan.windows.filter(pl.col("window") < window), starts_anew=True)
    with plan.stream.lake.staging(is_local=engine.is_local) as folder:
        (replay := Replay(earlier, plan.checkpoints.latest(window), folder)).run(engine)
    return pack(replay.tracker.snapshot())

"""Runs the loop over a stream's posts, within the budgets for memory and time."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cached_property

import numpy as np

from groundswell.config.stories import StorySettings
from groundswell.stages.stories.method import centroid, exhaustive
from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.eviction import victims
from groundswell.stages.stories.method.index import Index, update_all
from groundswell.stages.stories.method.loop import VERDICT, Workspace, judge
from groundswell.stages.stories.method.overload import POSTS_PER_CHECK, Pace
from groundswell.stages.stories.method.reading_queue import OUTSIDE, ReadingQueue
from groundswell.stages.stories.method.saved import FREE, Rules, Saved
from groundswell.stages.stories.method.search import Hints, Partition, Scratch
from groundswell.stages.stories.method.terms import Array

SearchAll = Callable[[Sequence[Partition]], Sequence[Array]]
POSTS_PER_BLOCK = 5_000
FIRST_SLOTS = 4_096
FOREVER = 1 << 62


def search_in_turn(partitions: Sequence[Partition]) -> list[Array]:
    return [partition.search() for partition in partitions]


class Detector:
    """Its state is `saved` and `n_posts`. Given those, another detector carries on exactly as this one would."""

    def __init__(self, settings: StorySettings, saved: Saved | None = None, n_posts: int = 0) -> None:
        self._settings, okapi = settings, settings.okapi
        if settings.has_okapi_weights:
            self.rules = Rules(
                okapi.max_age // timedelta(microseconds=1), float(okapi.threshold), okapi.filter_terms, True
            )
        else:
            self.rules = Rules(FOREVER, centroid.THRESHOLD, centroid.FILTER_TERMS, False)
        self.saved = saved or Saved.empty(okapi.saved_terms if self.rules.is_okapi else centroid.STORY_TERMS, 0)
        self.n_posts = n_posts
        self.pace = Pace(settings.overload)
        self._free = np.zeros(0, np.int64)

    def detect(
        self, documents: Documents, seconds_allowed: Array | None = None, search_all: SearchAll = search_in_turn
    ) -> Array:
        """A verdict for each post. `seconds_allowed` is each post's share of the time budget."""
        if not self.n_posts:
            self.saved = Saved.empty(self.saved.terms.shape[1], documents.vectors.shape[1])
        verdicts = np.zeros(len(documents.times), VERDICT)
        verdicts["number"], verdicts["story"] = self.n_posts + np.arange(len(verdicts)), FREE
        for start in range(0, len(verdicts), POSTS_PER_BLOCK):
            own = slice(start, start + POSTS_PER_BLOCK)
            block = documents.part(own.start, own.stop)
            if self._settings.method == "exhaustive":
                self.saved = exhaustive.with_posts(self.saved, block, verdicts["number"][own])
                exhaustive.judge_all(self.saved, self._queue(), block, self.rules.threshold, verdicts[own])
            elif seconds_allowed is None:
                self._judge(block, self.rules, self._hints(block, search_all), verdicts[own], 0, len(block.times))
            else:
                self._judge_in_time(block, self._hints(block, search_all), verdicts[own], seconds_allowed[own])
            self.n_posts += len(block.times)
        return verdicts

    def unqueue(self, numbers: Array) -> None:
        """Takes stories that have been read out of the reading queue."""
        self.saved.stories["queue_part"][np.isin(self.saved.stories["number"], numbers)] = OUTSIDE
        self._space = self._space._replace(queue=self._queue())

    def _hints(self, block: Documents, search_all: SearchAll) -> Hints:
        count = self._settings.partitions
        if count == 1 or len(live := self.saved.live_slots()) < count:
            return Hints.none(len(block.times))
        shares = [live[turn::count] for turn in range(count)]
        tasks = [Partition(self.saved.take(own), own, block, self.rules) for own in shares]
        return Hints(np.stack(search_all(tasks), axis=1), self.n_posts)

    def _judge_in_time(self, block: Documents, hints: Hints, verdicts: Array, seconds_allowed: Array) -> None:
        pace, start, stories = self.pace, 0, self.saved.stories
        oldest = stories["changed_at"][stories["stamp"] != FREE].min(initial=block.times[0])
        # Loading the compiled loop is not the posts' doing, so it happens before the clock starts.
        judge(self.saved, self._space, self._free, block, self.rules, hints, verdicts[:0])
        while start < len(verdicts):
            began, end = pace.clock(), min(start + POSTS_PER_CHECK, len(verdicts))
            verdicts["is_hurried"][start:end] = pace.is_hurried
            self._judge(block, pace.lowered(self.rules, int(block.times[start] - oldest)), hints, verdicts, start, end)
            pace.record(end - start, pace.clock() - began, seconds_allowed[start])
            start = end + pace.shed(len(verdicts) - end)
            verdicts["is_dropped"][end:start] = True

    def _judge(self, block: Documents, rules: Rules, hints: Hints, verdicts: Array, start: int, end: int) -> None:
        while start < end:
            if not len(self._free):
                verdicts["n_evicted"][start] = self._make_room(block.times[start], verdicts["number"][start])
            own_hints = Hints(hints.matches[start:end], hints.since)
            n_done, n_taken, is_indexed = judge(
                self.saved, self._space, self._free, block.part(start, end), rules, own_hints, verdicts[start:end]
            )
            start, self._free = start + n_done, self._free[n_taken:]
            if not is_indexed:
                del self._space

    def _make_room(self, now: int, post_number: int) -> int:
        """Returns the number of stories evicted. Those too old to be cited go first, and do not count."""
        stories, budget = self.saved.stories, self._settings.story_budget or FOREVER
        gone = np.flatnonzero((stories["changed_at"] < now - self.rules.max_age) & (stories["queue_part"] == OUTSIDE))
        must_evict = len(stories) == budget and not len(gone)
        if must_evict:
            gone = victims(stories, self._settings.eviction, post_number)
        # A list gives up its oldest postings most cheaply.
        gone = gone[np.argsort(stories["stamp"][gone])]
        stories["stamp"][gone] = FREE
        if len(stories) < budget and len(gone) <= len(stories) // 4:
            self.saved = self.saved.grown(min(budget, max(FIRST_SLOTS, 2 * len(stories))))
            vars(self).pop("_space", None)
        update_all(self._space.inverted, self.saved, gone)
        self._free = np.flatnonzero(self.saved.stories["stamp"] == FREE)
        return len(gone) if must_evict else 0

    @cached_property
    def _space(self) -> Workspace:
        """Built late, since a detector that resumes must first make room."""
        return Workspace(Index.of(self.saved, self.rules), self._queue(), Scratch.of(self.saved))

    def _queue(self) -> ReadingQueue:
        return ReadingQueue.of(self.saved.stories, self._settings.queue_size, self._settings.queue_new_share)

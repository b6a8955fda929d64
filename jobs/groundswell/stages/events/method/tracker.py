"""Goes through a stream step by step, and opens, continues, merges and ends its events."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from groundswell.config.events import EventSettings
from groundswell.stages.events.method.bursts import FEWEST_VOTES, Burst, bursts_in
from groundswell.stages.events.method.expectations import expectations_of, longest_spans
from groundswell.stages.events.method.judging import HARM_GAIN, UNIT, Kind, Verdict, judged
from groundswell.stages.events.method.moment import YOUNG, Claim, Moment
from groundswell.stages.events.method.rules import Rule
from groundswell.stages.events.method.state import WEEK, State, Subject
from groundswell.text.tags.arrays import Ints
from groundswell.times import DAY, Grid

SCALES = (timedelta(hours=3), timedelta(hours=6), DAY)
# A burst counts if it has this share of the strength that one event a day reaches.
NEAR_MISS = 2 / 3
# With more posts a day than this, chance and small talk make stronger bursts, so the floor rises.
SMALL_STREAM = 100
# Beside news this strong, a burst is mostly people's reaction to it, unless it has this share of its strength.
LOUD, NAMED_ECHO, UNNAMED_ECHO = 20, 0.1, 0.5
# News outlasts a lull of one day for each this many posts, up to a limit that lets a weekly show end in between.
POSTS_A_DAY_OF_LULL, LONGEST_LULL = 5, 5
# After so many days with no post, the stream starts anew. A post from a wrong clock is then no part of its past.
LONG_SILENCE = 90
STEPS_AT_ONCE = 24


@dataclass(frozen=True)
class Rise:
    """A step in which an event became stronger than ever."""

    event_id: str
    step: int
    kind: Kind
    reason: str
    strength: float
    per_week: float | None
    story: Rule


@dataclass
class Tracker:
    grid: Grid
    settings: EventSettings
    state: State
    ended: list[Subject] = field(default_factory=list)
    claims: dict[str, list[Claim]] = field(default_factory=dict)
    rises: list[Rise] = field(default_factory=list)
    _now: Moment | None = None

    @cached_property
    def day(self) -> int:
        """In steps. No claim reaches further back."""
        return -(-DAY // self.grid.stride)

    def follow(self, posts: pl.DataFrame) -> Iterator[int]:
        """Gives each step before it takes it. `posts` are hashed whole steps, in order, after all that it has seen."""
        steps, day = posts["step"].to_numpy(), self.day
        cuts = np.flatnonzero(np.diff(steps // day) | np.diff(steps % day // STEPS_AT_ONCE)) + 1
        for start, end in pairwise([0, *cuts.tolist(), len(steps)] if len(steps) else []):
            first, last = int(steps[start]), self.state.recent["step"].last()
            yield first
            if isinstance(last, int) and first - last > LONG_SILENCE * day:
                self.ended += self.state.subjects
                self.state = State()
            self.state.take_in(posts[start:end], day, day * self.grid.stride / DAY)
            yield from self._go_through(np.unique(steps[start:end]))

    def snapshot(self) -> State:
        """The state as if no posts had been given but those of the steps that it has taken."""
        recent, subjects = self.state.recent, self.state.subjects
        if now := self._now:
            recent = recent[: now.matrix.row_at(now.step + 1)]
            subjects = [replace(subject, is_member=now.members(subject)) for subject in subjects]
        # The last byte of a slice's flags would also hold those of later posts.
        flags = {name: recent[name].to_numpy() for name, kind in recent.schema.items() if kind == pl.Boolean}
        return replace(self.state, recent=recent.with_columns(**flags), subjects=subjects)

    def end_before(self, step: int) -> None:
        shortest = max(self.settings.over_after / self.grid.stride, 3 * self.grid.span)
        for subject in list(self.state.subjects):
            days = min(subject.n_posts / POSTS_A_DAY_OF_LULL, LONGEST_LULL) if subject.kind == "news" else 0
            if step - subject.lively > max(shortest, days * self.day):
                self._end(subject)

    def _go_through(self, steps: Ints) -> Iterator[int]:
        """The bar only rises within a day, so the bursts that pass it now include all those that later steps need."""
        state, matrix = self.state, self.state.matrix
        lengths = sorted({-(-scale // self.grid.stride) for scale in SCALES})
        expectations = expectations_of(matrix, state.background, steps, lengths)
        n_today = matrix.steps.searchsorted(steps + 1) - matrix.steps.searchsorted(steps + 1 - self.day)
        floors = [max(1, n_posts / SMALL_STREAM) ** (1 / 3) for n_posts in n_today.tolist()]

        def bar_at(floor: float) -> float:
            return max(floor, NEAR_MISS * daily_best) * self.settings.threshold

        daily_best, found = state.scale.daily_best(), defaultdict(list)
        for burst in bursts_in(matrix, expectations, steps, np.array([_least(bar_at(floor)) for floor in floors])):
            found[burst.step].append(burst)
        self._now = now = Moment(matrix, expectations, self.claims)
        for subject in state.subjects:
            now.admit(subject)
        for step, floor, span in zip(steps.tolist(), floors, longest_spans(expectations), strict=True):
            if step > steps[0]:
                yield step
            self.end_before(step)
            bar, n_rises = bar_at(floor), len(self.rises)
            bursts = [burst for burst in found[step] if burst.surprise >= _least(bar)]
            verdicts = list(judged(bursts, matrix, self._is_weekly, bar))
            state.past_bursts[step] = {burst.key: burst.surprise for burst in bursts}
            # What fills a stream from its start has no usual rate but its own.
            now.move_to(step, -1 if any(each.burst.is_filling for each in verdicts) else span)
            self._advance(now, verdicts)
            if any(rise.kind == "news" for rise in self.rises[n_rises:]):
                daily_best = state.scale.daily_best()
        for subject in state.subjects:
            subject.is_member = now.members(subject)
        self._now = None

    def _advance(self, now: Moment, verdicts: list[Verdict]) -> None:
        state, step = self.state, now.step
        rising = [subject for subject in state.subjects if step - subject.risen < YOUNG * now.day]
        is_news, strength = max([(False, 0.0), *map(_rank, verdicts), *map(_rank, rising)])
        loudest = strength * is_news
        grown = [subject for subject in state.subjects if now.claim(subject, step)]
        reasons: dict[Subject, str] = {}
        for verdict in sorted(verdicts, key=lambda each: (each.kind != "news", -each.strength, each.burst.word)):
            echo = NAMED_ECHO if verdict.burst.has_one_name else UNNAMED_ECHO
            may_open = loudest < LOUD or verdict.strength >= echo * loudest
            if subject := self._continued(now, verdict) or (may_open and self._opened(now, verdict)):
                grown.append(subject)
                if _rank(verdict) > _rank(subject):
                    subject.kind, subject.strength, subject.risen = verdict.kind, verdict.strength, step
                    reasons[subject] = verdict.reason
        for subject in dict.fromkeys(grown):
            now.learn(subject)
        for subject in dict.fromkeys(grown):
            self._merge(now, subject, reasons)
        self._record(step, {subject: reason for subject, reason in reasons.items() if subject in state.subjects})

    def _is_weekly(self, burst: Burst) -> bool:
        then, slack = burst.step - WEEK * self.day, self.day // 4
        near = filter(None, map(self.state.past_bursts.get, range(then - slack, then + slack + 1)))
        return any(words[burst.key] >= burst.surprise / 2 for words in near if burst.key in words)

    def _continued(self, now: Moment, verdict: Verdict) -> Subject | None:
        """News never continues a game, but a hashtag's burst may well be part of some news."""
        burst, rank, subjects = verdict.burst, _rank(verdict), self.state.subjects
        others = [] if verdict.kind == "news" else [each for each in subjects if each.kind != "news"]
        for subject in [each for each in subjects if each.kind == "news"] + others:
            is_stronger = rank > _rank(subject)
            if not now.continues(burst, subject, is_stronger=is_stronger):
                continue
            if verdict.kind != "news" == subject.kind:
                return subject
            if is_stronger and now.is_another_story(burst, subject):
                self._end(subject)
                continue
            # Such as "blackout" beside "power cut": the two share the town's name, but no post.
            is_rival = 2 * verdict.strength > subject.strength
            may_lead = now.covers(burst, subject) or (is_rival and now.goes_with_leads(burst, subject))
            if burst.is_filling or (may_lead and burst.key not in subject.rule.leads):
                subject.rule = now.with_lead(subject.rule, burst)
                now.learn(subject)
                now.claim(subject, int(now.matrix.steps[burst.rows[0]]))
            return subject
        return None

    def _opened(self, now: Moment, verdict: Verdict) -> Subject | None:
        burst, matrix = verdict.burst, now.matrix
        onset = int(matrix.steps[burst.rows[0]])
        # A day and one word, so that a few late posts seldom change it.
        stem = f"{self.grid.start_time(onset):%Y%m%d}-{burst.key >> 40:06x}"
        n_twins = sum(other.startswith(stem) for other in self.state.past_ids)
        event_id, rule = f"{stem}-{n_twins + 1}" if n_twins else stem, now.with_lead(Rule(), burst)
        no_posts = np.zeros(len(matrix.steps), np.bool_)
        subject = Subject(event_id, onset, now.step, now.step, no_posts, rule, verdict.kind)
        now.admit(subject)
        now.learn(subject)
        if now.would_claim(subject) < FEWEST_VOTES:
            return None
        now.claim(subject, onset)
        self.state.subjects.append(subject)
        self.state.past_ids[event_id] = now.step
        return subject

    def _merge(self, now: Moment, subject: Subject, reasons: dict[Subject, str]) -> None:
        """News keeps its id, and else the older event does."""
        subjects = self.state.subjects
        for other in list(subjects):
            if other is subject or not now.are_one(subject, other) or not {subject, other} <= set(subjects):
                continue
            kept, gone = sorted((subject, other), key=lambda each: (each.kind != "news", subjects.index(each)))
            if _rank(gone) > _rank(kept):
                for key, usual, is_lead in zip(gone.rule.keys, gone.rule.usual, gone.rule.is_lead, strict=True):
                    kept.rule = kept.rule.with_lead(key, usual) if is_lead else kept.rule
                if gone in reasons:
                    kept.kind, kept.strength, kept.risen = gone.kind, gone.strength, now.step
                    reasons[kept] = reasons[gone]
            if kept.kind == gone.kind:
                now.claim(kept, gone.onset, gone.rule)
            now.learn(kept)
            kept.absorbed += [gone.event_id, *gone.absorbed]
            gone.absorbed, gone.merged, subject = [], now.step, kept
            self._end(gone)

    def _record(self, step: int, reasons: dict[Subject, str]) -> None:
        scale = self.state.scale
        for subject in reasons:
            subject.story = subject.rule
            if subject.kind == "news":
                scale.record(subject.event_id, subject.strength)
        for subject, reason in reasons.items():
            per_week = scale.per_week(subject.strength) if subject.kind == "news" else None
            self.rises.append(
                Rise(subject.event_id, step, subject.kind, reason, subject.strength, per_week, subject.story)
            )

    def _end(self, subject: Subject) -> None:
        """One that ends in the step in which it opened was never an event of its own."""
        self.state.subjects.remove(subject)
        if len(subject.story.keys):
            self.ended.append(subject)


def _least(bar: float) -> float:
    """The surprise below which no burst is so strong."""
    return bar * UNIT / (1 + HARM_GAIN)


def _rank(judged: Verdict | Subject) -> tuple[bool, float]:
    return judged.kind == "news", judged.strength

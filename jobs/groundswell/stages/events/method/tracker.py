"""Goes through a stream step by step, and opens, continues, merges and ends its events."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl

from groundswell.config.events import EventSettings
from groundswell.stages.events.method.bursts import FEWEST_VOTES, Burst, bursts_at
from groundswell.stages.events.method.expectations import Counts, Expectations
from groundswell.stages.events.method.judging import HARM_GAIN, UNIT, Kind, Verdict, judged
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.moment import YOUNG, Claim, Moment
from groundswell.stages.events.method.rules import Rule
from groundswell.stages.events.method.state import WEEK, State, Subject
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
    claims: list[Claim] = field(default_factory=list)
    rises: list[Rise] = field(default_factory=list)

    @property
    def day(self) -> int:
        """In steps. No claim reaches further back."""
        return -(-DAY // self.grid.stride)

    def observe(self, posts: pl.DataFrame) -> None:
        """`posts` are hashed, and are whole steps in order, after all that it has seen."""
        step, day = pl.col("step"), self.day
        lengths = sorted({-(-scale // self.grid.stride) for scale in SCALES})
        batches = posts.with_columns(day=step // day, part=step % day // STEPS_AT_ONCE)
        for batch in batches.partition_by("day", "part", include_key=False):
            first, last = batch["step"][0], self.state.recent["step"].last()
            if isinstance(last, int) and first - last > LONG_SILENCE * day:
                self.ended += self.state.subjects
                self.state = State()
            self.state.take_in(batch, day, day * self.grid.stride / DAY)
            matrix, steps = WordMatrix(self.state.recent), np.unique(batch["step"].to_numpy())
            expectations = Expectations(matrix, self.state.background)
            scales = (expectations.counts(steps, length, day) for length in lengths)
            for number, *counts in zip(steps.tolist(), *scales, strict=True):
                self.end_before(number)
                self._advance(matrix, number, counts)

    def end_before(self, step: int) -> None:
        shortest = max(self.settings.over_after / self.grid.stride, 3 * self.grid.span)
        for subject in list(self.state.subjects):
            days = min(subject.n_posts / POSTS_A_DAY_OF_LULL, LONGEST_LULL) if subject.kind == "news" else 0
            if step - subject.lively > max(shortest, days * self.day):
                self._end(subject)

    def _advance(self, matrix: WordMatrix, step: int, scales: list[Counts]) -> None:
        state = self.state
        n_today = matrix.row_at(step + 1) - matrix.row_at(step + 1 - self.day)
        floor = max(1, n_today / SMALL_STREAM) ** (1 / 3)
        bar = max(floor, NEAR_MISS * state.scale.daily_best()) * self.settings.threshold
        bursts = bursts_at(matrix, step, scales, bar * UNIT / (1 + HARM_GAIN))
        verdicts = [
            each for each in judged(bursts, matrix, partial(self._is_weekly, matrix, step)) if each.strength >= bar
        ]
        rising = [subject for subject in state.subjects if step - subject.risen < YOUNG * self.day]
        is_news, strength = max([(False, 0.0), *map(_rank, verdicts), *map(_rank, rising)])
        loudest = strength * is_news
        state.past_bursts[step] = {int(matrix.keys[burst.word]): burst.surprise for burst in bursts}
        # What fills a stream from its start has no usual rate but its own.
        known = [] if any(each.burst.is_filling for each in verdicts) else [each for each in scales if each.has_past]
        usual = (
            (known[-1].expected + known[-1].unjudged) * self.day / known[-1].length
            if known
            else np.zeros(len(matrix.keys))
        )
        now = Moment(matrix, step, self.day, usual, self.claims)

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

    def _is_weekly(self, matrix: WordMatrix, step: int, burst: Burst) -> bool:
        key, then, slack = int(matrix.keys[burst.word]), step - WEEK * self.day, self.day // 4
        near = (self.state.past_bursts.get(other, {}) for other in range(then - slack, then + slack + 1))
        return any(words.get(key, 0) >= burst.surprise / 2 for words in near)

    def _continued(self, now: Moment, verdict: Verdict) -> Subject | None:
        """News never continues a game, but a hashtag's burst may well be part of some news."""
        burst, key = verdict.burst, now.matrix.keys[verdict.burst.word]
        for subject in sorted(self.state.subjects, key=lambda each: each.kind != "news"):
            is_stronger = _rank(verdict) > _rank(subject)
            if verdict.kind == "news" != subject.kind or not now.continues(burst, subject, is_stronger=is_stronger):
                continue
            if verdict.kind != "news" == subject.kind:
                return subject
            if is_stronger and now.is_another_story(burst, subject):
                self._end(subject)
                continue
            # Such as "blackout" beside "power cut": the two share the town's name, but no post.
            is_rival = 2 * verdict.strength > subject.strength
            may_lead = now.covers(burst, subject) or (is_rival and now.goes_with_leads(burst, subject))
            if burst.is_filling or (may_lead and not subject.rule.leads_with(key)):
                subject.rule = subject.rule.with_lead(key, now.usual[burst.word])
                now.learn(subject)
                now.claim(subject, int(now.matrix.steps[burst.rows[0]]))
            return subject
        return None

    def _opened(self, now: Moment, verdict: Verdict) -> Subject | None:
        burst, matrix = verdict.burst, now.matrix
        key, onset = matrix.keys[burst.word], int(matrix.steps[burst.rows[0]])
        # A day and one word, so that a few late posts seldom change it.
        stem = f"{self.grid.start_time(onset):%Y%m%d}-{key >> 40:06x}"
        n_twins = sum(other.startswith(stem) for other in self.state.past_ids)
        event_id, rule = f"{stem}-{n_twins + 1}" if n_twins else stem, Rule().with_lead(key, now.usual[burst.word])
        no_posts = np.zeros(len(matrix.steps), np.bool_)
        subject = Subject(event_id, onset, now.step, now.step, no_posts, rule, verdict.kind)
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
            if other is subject or not {subject, other} <= set(subjects):
                continue
            kept, gone = sorted((subject, other), key=lambda each: (each.kind != "news", subjects.index(each)))
            if not now.are_one(kept, gone):
                continue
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


def _rank(judged: Verdict | Subject) -> tuple[bool, float]:
    return judged.kind == "news", judged.strength

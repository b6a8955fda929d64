"""One step of tracking: what an event takes and learns in it, and which things are the same event."""

from dataclasses import dataclass

import numpy as np

from groundswell.stages.events.method.bursts import FEWEST_VOTES, Burst
from groundswell.stages.events.method.matrix import Floats, Keys, WordMatrix
from groundswell.stages.events.method.rules import LIKELY, Rule
from groundswell.stages.events.method.state import Subject
from groundswell.text.tags.arrays import Flags

# The share of a burst's votes that an event must have to claim the burst.
CONTINUING_SHARE, OUTGROWING_SHARE = 1 / 3, 1 / 2
# The share of a word's votes that must be beside the leads for it to become one.
LEADING_SHARE = 2 / 3
# An event is lively while a lead is this many times as common as usual, with this share of its busiest day's posts.
LIVELY_LIFT, LIVELY_SHARE = 2, 0.05
# For this part of a day, a new event is still learning its words.
YOUNG = 1 / 4


@dataclass(frozen=True)
class Claim:
    """An event takes the posts of the steps from `first` to `last` that fit a rule, but none before step `made`."""

    event_id: str
    rule: Rule
    first: int
    last: int
    made: int


class Moment:
    def __init__(self, matrix: WordMatrix, step: int, day: int, usual: Floats, claims: list[Claim]) -> None:
        """`day` is in steps. `usual` has each word's expected votes in a day."""
        self.matrix, self.step, self.day, self.usual, self._claims = matrix, step, day, usual, claims
        self._start, self._end = matrix.row_at(step + 1 - day), matrix.row_at(step + 1)
        self._known_near: dict[tuple[Subject, Rule, int], Flags] = {}

    def claim(self, subject: Subject, first: int, rule: Rule | None = None) -> bool:
        """Gives an event the posts that fit, from a step on. Says whether any was new."""
        first, rule = max(first, subject.onset, self.step + 1 - self.day), rule or subject.rule
        self._claims.append(Claim(subject.event_id, rule, first, self.step, self.step))
        start = self.matrix.row_at(first)
        is_new = (rule.fits(self.matrix, start, self._end) >= LIKELY) & ~subject.is_member[start : self._end]
        subject.is_member[start : self._end] |= is_new
        subject.n_posts += (n_new := int(np.count_nonzero(is_new)))
        return n_new > 0

    def would_claim(self, subject: Subject) -> int:
        fits = subject.rule.fits(self.matrix, self.matrix.row_at(subject.onset), self._end)
        return int(np.count_nonzero(fits >= LIKELY))

    def learn(self, subject: Subject) -> None:
        matrix, first = self.matrix, max(subject.onset, self.step + 1 - self.day)
        start, days = matrix.row_at(first), (self.step + 1 - first) / self.day
        is_eligible = subject.is_member[start : self._end] | (subject.n_posts == 0)
        subject.rule = subject.rule.learnt(matrix, start, is_eligible, self.usual, days, subject.story.keys)
        n_posts = self._n_today(subject)
        subject.most_in_a_day = max(subject.most_in_a_day, n_posts)
        leads = matrix.numbers_of(subject.rule.keys[subject.rule.is_lead])
        if n_posts >= max(FEWEST_VOTES, LIVELY_SHARE * subject.most_in_a_day) and any(
            matrix.votes[matrix.uses_of(lead, start, self._end)].sum() >= LIVELY_LIFT * (self.usual[lead] * days + 1)
            for lead in leads[leads < len(matrix.keys)]
        ):
            subject.lively = self.step

    def continues(self, burst: Burst, subject: Subject, *, is_stronger: bool) -> bool:
        """A burst that is stronger than the event ever was must share more with it."""
        # In a stream that is full of one event, most things that burst are its developments.
        filled = self._n_today(subject) / (self._end - self._start)
        share = (OUTGROWING_SHARE if is_stronger else CONTINUING_SHARE) * (1 - filled) ** 2
        leads = subject.rule.keys[subject.rule.is_lead]
        return bool(
            burst.votes @ self._near(subject)[burst.rows - self._start] >= max(1.5, share * burst.votes.sum())
            or subject.rule.leads_with(self.matrix.keys[burst.word])
            or self.covers(burst, subject)
            or (not is_stronger and self._rests_on(burst, leads))
        )

    def goes_with_leads(self, burst: Burst, subject: Subject) -> bool:
        has_lead = subject.rule.finds_lead(self.matrix, burst.rows[0], self._end)[burst.rows - burst.rows[0]]
        return bool(burst.votes @ has_lead >= LEADING_SHARE * burst.votes.sum())

    def covers(self, burst: Burst, subject: Subject) -> bool:
        """Whether half of the event's day has the bursting word."""
        n_shared = np.count_nonzero(self._near(subject)[burst.rows - self._start])
        fewest = FEWEST_VOTES if self._is_young(subject) else max(FEWEST_VOTES, CONTINUING_SHARE * len(burst.rows))
        return bool(n_shared >= max(fewest, self._n_today(subject) / 2))

    def is_another_story(self, burst: Burst, subject: Subject) -> bool:
        """After an event has gone quiet, a larger burst with its name but other words is not its development."""
        matrix, onset = self.matrix, self.matrix.steps[burst.rows[0]]
        n_before = subject.is_member[matrix.row_at(onset - self.day) : matrix.row_at(onset)].sum()
        is_after_lull = onset > subject.risen and n_before < len(burst.rows) / 2
        return bool(is_after_lull and not self._rests_on(burst, subject.story.keys))

    def are_one(self, older: Subject, newer: Subject) -> bool:
        """They share half of the smaller one's day. A game or an advert must be the one that is half news."""
        if (n_shared := np.count_nonzero(self._near(older) & self._near(newer))) < FEWEST_VOTES:
            return False
        judged = (newer,) if older.kind == "news" != newer.kind else (older, newer)
        return any(2 * n_shared >= np.count_nonzero(self._near(subject)) for subject in judged)

    def _rests_on(self, burst: Burst, keys: Keys) -> bool:
        """Whether these words give half of what bears the burst out."""
        among = burst.agreements @ (self.matrix.keys[burst.agreeing, None] == keys).any(axis=1)
        return bool(0 < among >= burst.agreements.sum() / 2)

    def _near(self, subject: Subject) -> Flags:
        """Its posts of the last day that have a lead. While it is young, any post with a lead, and any of its own."""
        if (version := (subject, subject.rule, subject.n_posts)) not in self._known_near:
            is_member = subject.is_member[self._start : self._end]
            has_lead = subject.rule.finds_lead(self.matrix, self._start, self._end)
            self._known_near[version] = is_member | has_lead if self._is_young(subject) else is_member & has_lead
        return self._known_near[version]

    def _is_young(self, subject: Subject) -> bool:
        return self.step - subject.opened < YOUNG * self.day

    def _n_today(self, subject: Subject) -> int:
        return int(np.count_nonzero(subject.is_member[self._start : self._end]))

"""One step of tracking: what an event takes and learns in it, and which things are the same event."""

from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

import numpy as np

from groundswell.stages.events.method.bursts import FEWEST_VOTES, Burst
from groundswell.stages.events.method.expectations import Expectations, usual_votes
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.rules import Lesson, Rule
from groundswell.stages.events.method.state import Subject
from groundswell.text.tags.arrays import Flags, Ints

# The share of a burst's votes that an event must have to claim the burst.
CONTINUING_SHARE, OUTGROWING_SHARE = 1 / 3, 1 / 2
# The share of a word's votes that must be beside the leads for it to become one.
LEADING_SHARE = 2 / 3
# An event is lively while a lead is, and it has this share of its busiest day's posts.
LIVELY_SHARE = 0.05
# For this part of a day, a new event is still learning its words.
YOUNG = 1 / 4
# A rule seldom changes, so it is tried on this many later posts too.
POSTS_AHEAD = 1_000


@dataclass
class Claim:
    """An event takes the posts of the steps from `first` to `last` that fit a rule, but none before step `made`."""

    event_id: str
    rule: Rule
    first: int
    last: int
    made: int


class Moment:
    """It moves through the steps of one matrix. A set of posts is an integer with a bit for each row.

    Every event is compared with every burst and every other event, and no array is as quick for that.
    """

    def __init__(self, matrix: WordMatrix, expectations: Expectations, claims: dict[str, list[Claim]]) -> None:
        self.matrix, self.day, self._expectations, self._claims = matrix, expectations.day, expectations, claims
        self._members: dict[Subject, int] = {}
        self._fitting: dict[Rule, tuple[int, int, int]] = {}
        self._bursting: dict[int, int] = {}
        self._nears: dict[Subject, int] = {}
        self._row_at = cache(matrix.row_at)
        self._with_word = cache(lambda key: _bits(matrix.rows_with(key), len(matrix.steps)))

    def move_to(self, step: int, span: int) -> None:
        """`span` is the one of the expectations that gives words their usual votes."""
        self.step, self._span = step, span
        self._start, self._end = self._row_at(step + 1 - self.day), self._row_at(step + 1)
        self._today = _between(self._start, self._end)
        self._bursting.clear()
        self._nears.clear()

    def with_lead(self, rule: Rule, burst: Burst) -> Rule:
        return rule.with_lead(np.uint64(burst.key), usual_votes(self._expectations, self._span, burst.word))

    def admit(self, subject: Subject) -> None:
        self._members[subject] = _bits(subject.is_member, len(self.matrix.steps))

    def members(self, subject: Subject) -> Flags:
        """For each post up to this step."""
        return self._flags(self._members[subject])[: self._end]

    def claim(self, subject: Subject, first: int, rule: Rule | None = None) -> bool:
        """Gives an event the posts that fit, from a step on. Says whether any was new."""
        first, rule = max(first, subject.onset, self.step + 1 - self.day), rule or subject.rule
        claims = self._claims.setdefault(subject.event_id, [])
        # Most steps bring an event nothing, and leave its rule as it was.
        if first == self.step and claims and claims[-1].rule is rule:
            claims[-1].last = first
        else:
            claims.append(Claim(subject.event_id, rule, first, self.step, self.step))
        if new := self._fit(rule, first) & ~self._members[subject]:
            self._members[subject] |= new
            self._nears.pop(subject, None)
            subject.n_posts += new.bit_count()
        return bool(new)

    def would_claim(self, subject: Subject) -> int:
        return self._fit(subject.rule, subject.onset).bit_count()

    def learn(self, subject: Subject) -> None:
        first = max(subject.onset, self.step + 1 - self.day)
        start, days = self._row_at(first), (self.step + 1 - first) / self.day
        core = self._with_leads(subject.rule) & (self._members[subject] if subject.n_posts else -1)
        lesson = Lesson(start, self._flags(core)[start : self._end], days, self._span)
        subject.rule, is_lively = subject.rule.learnt(self.matrix.uses, self._expectations, lesson, subject.story.keys)
        self._nears.pop(subject, None)
        n_posts = self._n_today(subject)
        subject.most_in_a_day = max(subject.most_in_a_day, n_posts)
        if is_lively and n_posts >= max(FEWEST_VOTES, LIVELY_SHARE * subject.most_in_a_day):
            subject.lively = self.step

    def continues(self, burst: Burst, subject: Subject, *, is_stronger: bool) -> bool:
        """A burst that is stronger than the event ever was must share more with it."""
        leads = subject.rule.leads
        if burst.key in leads or (not is_stronger and _rests_on(burst, leads)):
            return True
        if not (shared := self._near(subject) & self._of(burst)):
            return False
        # In a stream that is full of one event, most things that burst are its developments.
        filled = self._n_today(subject) / (self._end - self._start)
        share = (OUTGROWING_SHARE if is_stronger else CONTINUING_SHARE) * (1 - filled) ** 2
        fewest = max(1.5, share * burst.n_votes)
        return (shared.bit_count() >= fewest and self._votes_in(burst, shared) >= fewest) or self.covers(burst, subject)

    def goes_with_leads(self, burst: Burst, subject: Subject) -> bool:
        return self._votes_in(burst, self._with_leads(subject.rule)) >= LEADING_SHARE * burst.n_votes

    def covers(self, burst: Burst, subject: Subject) -> bool:
        """Whether half of the event's day has the bursting word."""
        fewest = FEWEST_VOTES if self._is_young(subject) else max(FEWEST_VOTES, CONTINUING_SHARE * len(burst.rows))
        return (self._near(subject) & self._of(burst)).bit_count() >= max(fewest, self._n_today(subject) / 2)

    def is_another_story(self, burst: Burst, subject: Subject) -> bool:
        """After an event has gone quiet, a larger burst with its name but other words is not its development."""
        onset = int(self.matrix.steps[burst.rows[0]])
        n_before = (self._members[subject] & _between(self._row_at(onset - self.day), self._row_at(onset))).bit_count()
        is_after_lull = onset > subject.risen and n_before < len(burst.rows) / 2
        return bool(is_after_lull and not _rests_on(burst, frozenset(subject.story.keys.tolist())))

    def are_one(self, first: Subject, second: Subject) -> bool:
        """They share half of the smaller one's day. A game or an advert must be the one that is half news."""
        if (n_shared := (self._near(first) & self._near(second)).bit_count()) < FEWEST_VOTES:
            return False
        judged = [each for each in (first, second) if each.kind != "news"] or [first, second]
        return any(2 * n_shared >= self._near(subject).bit_count() for subject in judged)

    def _near(self, subject: Subject) -> int:
        """Its posts of the last day that have a lead. While it is young, any post with a lead, and any of its own."""
        if (posts := self._nears.get(subject)) is None:
            members, leading = self._members[subject], self._with_leads(subject.rule)
            posts = (members | leading if self._is_young(subject) else members & leading) & self._today
            self._nears[subject] = posts
        return posts

    def _is_young(self, subject: Subject) -> bool:
        return self.step - subject.opened < YOUNG * self.day

    def _n_today(self, subject: Subject) -> int:
        return (self._members[subject] & self._today).bit_count()

    def _fit(self, rule: Rule, first: int) -> int:
        start, (known_from, known_to, posts) = self._row_at(first), self._fitting.get(rule, (0, 0, 0))
        if start < known_from or known_to < self._end:
            end = min(self._end + POSTS_AHEAD, len(self.matrix.steps))
            self._fitting[rule] = start, end, (posts := _bits(rule.fitting(self.matrix, start, end)[0], end))
        return posts & _between(start, self._end)

    def _with_leads(self, rule: Rule) -> int:
        return reduce(or_, map(self._with_word, rule.leads), 0)

    def _of(self, burst: Burst) -> int:
        if burst.word not in self._bursting:
            self._bursting[burst.word] = _bits(burst.rows, burst.rows[-1] + 1)
        return self._bursting[burst.word]

    def _votes_in(self, burst: Burst, posts: int) -> float:
        return float(burst.votes.dot(self._flags(posts)[burst.rows]))

    def _flags(self, posts: int) -> Flags:
        size = len(self.matrix.steps)
        packed = np.frombuffer(posts.to_bytes(size // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def _bits(rows: Ints | Flags, size: int) -> int:
    flags = np.zeros(size, np.bool_)
    flags[rows] = True
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _between(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


def _rests_on(burst: Burst, keys: frozenset[int]) -> bool:
    """Whether these words give half of what bears the burst out."""
    if keys.isdisjoint(burst.agreeing):
        return False
    among = sum([amount for key, amount in zip(burst.agreeing, burst.agreements, strict=True) if key in keys])
    return 0 < among >= sum(burst.agreements) / 2

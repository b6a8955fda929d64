"""The words by which an event knows its posts, and how they are learnt."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.events.method.expectations import Expectations, usual_votes
from groundswell.stages.events.method.matrix import Floats, Keys, Uses, WordMatrix, number_of
from groundswell.text.tags.arrays import Flags, Ints

# A post is an event's if its words together make that this likely.
LIKELY = 0.75
# A word is taken up once more than one vote, and this share of the event's, has it. It stays while it weighs enough.
FEWEST_VOTES, TELLING_SHARE, LEAST_WEIGHT = 1.5, 0.1, 0.2
# Its earlier weight counts as this many votes, so that two posts cannot make it enough alone.
MEMORY = 2
# A day's usual votes count against a word, so that one busy hour cannot make a common word telling. A large stream
# has hundreds for any word, but then its hour is no accident.
MOST_DOUBT = 10
# Only a lead can be enough alone.
MOST_WEIGHT = 0.6
# A lead loses weight when less than this share of its votes has another word of the story. Other news has taken it.
ACCOMPANIED_SHARE = 0.25
# A lead is lively while it is this many times as common as usual.
LIVELY_LIFT = 2
Terms = tuple[Keys, Floats, Floats, Flags]
Room = tuple[Floats, Flags]


class Lesson(NamedTuple):
    """The posts that a rule learns from. The core are the event's own that have a lead."""

    start: int
    is_core: Flags
    days: float
    span: int
    """The one of the expectations that gives words their usual votes."""


@dataclass(frozen=True, eq=False)
class Rule:
    keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    weights: Floats = field(default_factory=lambda: np.empty(0))
    """For each word, the chance that a post with it is the event's."""
    usual: Floats = field(default_factory=lambda: np.empty(0))
    """Its votes a day before the event took it up. The background soon includes the event itself."""
    is_lead: Flags = field(default_factory=lambda: np.empty(0, np.bool_))
    """Whether the event is known by it. The other words count by going with these."""

    @cached_property
    def leads(self) -> frozenset[int]:
        return frozenset(self.keys[self.is_lead].tolist())

    @property
    def terms(self) -> Terms:
        return self.keys, self.weights, self.usual, self.is_lead

    def fitting(self, matrix: WordMatrix, start: int, end: int) -> tuple[Ints, Floats]:
        """Between two rows, the posts that are likely the event's, and that chance, as if words were independent."""
        by_word, rows, fits = np.zeros(len(matrix.keys) + 1), np.empty(end - start, np.int64), np.empty(end - start)
        posts = matrix.keys, matrix.offsets, matrix.words
        n_fitting = _fit(self.terms, posts, start, LIKELY, by_word, rows, fits)
        return rows[:n_fitting].copy(), fits[:n_fitting].copy()

    def with_lead(self, key: np.uint64, usual: float) -> "Rule":
        is_it = self.keys == key
        if is_it.any():
            least = np.where(is_it, self.usual.clip(max=usual), self.usual)
            return Rule(self.keys, self.weights, least, self.is_lead | is_it)
        keys, is_lead = np.append(self.keys, key), np.append(self.is_lead, True)
        return Rule(keys, np.append(self.weights, 0), np.append(self.usual, usual), is_lead)

    def learnt(self, uses: Uses, known: Expectations, lesson: Lesson, story: Keys) -> tuple["Rule", bool]:
        """Weighed anew; and whether a lead is lively.

        A word weighs the share of its votes that are above the usual and in the core. No word gains by the posts that
        it brought in itself, so the event cannot drift.
        """
        size = len(self.keys) + len(uses.keys) + 1
        new = np.empty(size, np.uint64), np.empty(size), np.empty(size), np.empty(size, np.bool_)
        room = np.zeros(size), np.zeros(size, np.bool_)
        end, is_lively = _learn(self.terms, uses, known, lesson, story, room, new)
        return Rule(new[0][:end].copy(), new[1][:end].copy(), new[2][:end].copy(), new[3][:end].copy()), is_lively


@compiled
def _fit(
    rule: Terms, posts: tuple[Keys, Ints, Ints], start: int, likely: float, by_word: Floats, rows: Ints, fits: Floats
) -> int:
    keys, offsets, words = posts
    for place in range(len(rule[0])):
        by_word[number_of(keys, rule[0][place])] = np.log1p(-rule[1][place])
    n_fitting = 0
    for row in range(start, start + len(rows)):
        unlikely = 0.0
        for use in range(offsets[row], offsets[row + 1]):
            unlikely += by_word[words[use]]
        fit = -np.expm1(unlikely) if unlikely else 0.0
        if fit >= likely:
            rows[n_fitting], fits[n_fitting] = row, fit
            n_fitting += 1
    return n_fitting


@compiled
def _learn(
    old: Terms, uses: Uses, known: Expectations, lesson: Lesson, story: Keys, room: Room, new: Terms
) -> tuple[int, bool]:
    """The rule's own words come first, and then those that the core has often enough."""
    (start, is_core, days, span), (in_core, is_told) = lesson, room
    for key in story:
        is_told[number_of(uses.keys, key)] = True
    n_core, most = _tally(uses, start, is_core, in_core)
    # Where the event fills half of the stream, half of any word's votes are beside a lead.
    chance, fewest = min(n_core / len(is_core), 0.9), max(FEWEST_VOTES, TELLING_SHARE * most)
    n_old, n_kept, is_lively = len(old[0]), 0, False
    for place in range(n_old + len(uses.keys)):
        if place >= n_old and in_core[place - n_old] < fewest:
            continue
        key = old[0][place] if place < n_old else uses.keys[place - n_old]
        word = number_of(uses.keys, key)
        today = usual_votes(known, span, word)
        before, usual, is_lead = (old[1][place], old[2][place], old[3][place]) if place < n_old else (0.0, today, False)
        heard, accompanied = _heard(uses, word, start, start + len(is_core), is_told, is_lead)
        excess = max(heard - usual * days, 0.0)
        if is_lead:
            own = excess * (min((accompanied + 1) / (ACCOMPANIED_SHARE * heard + 1), 1.0) if len(story) > 1 else 1.0)
            is_lively |= heard >= LIVELY_LIFT * (today * days + 1)
        else:
            own = min(excess, max(in_core[word] - chance * heard, 0.0) / (1 - chance))
        memory, in_core[word] = 1 if is_lead else MEMORY, 0
        weight = (own + memory * before) / (heard + memory + (min(usual, MOST_DOUBT) if heard else 0.0))
        weight = np.rint(min(weight, 0.99 if is_lead else MOST_WEIGHT) * 1e4) / 1e4
        new[0][n_kept], new[1][n_kept], new[2][n_kept], new[3][n_kept] = key, weight, usual, is_lead
        n_kept += is_lead or weight >= LEAST_WEIGHT
    return n_kept, is_lively


@inner
def _tally(uses: Uses, start: int, is_core: Flags, in_core: Floats) -> tuple[int, float]:
    """Adds up each word's votes in the core. Returns the number of its posts, and the most votes."""
    n_core, most = 0, 0.0
    for row in range(start, start + len(is_core)):
        if is_core[row - start]:
            n_core += 1
            for use in range(uses.offsets[row], uses.offsets[row + 1]):
                in_core[uses.words[use]] += uses.votes[use]
                most = max(most, in_core[uses.words[use]])
    return n_core, most


@inner
def _heard(uses: Uses, word: int, start: int, end: int, is_told: Flags, is_lead: bool) -> tuple[float, float]:
    """A word's votes between two rows, and of a lead those that are beside another word that is told."""
    heard = accompanied = 0.0
    for place in range(uses.word_offsets[word], uses.word_offsets[word + 1]):
        use = uses.by_word[place]
        row = uses.rows[use]
        if start <= row < end:
            heard += uses.votes[use]
            for other in range(uses.offsets[row], uses.offsets[row + 1] if is_lead else 0):
                if other != use and is_told[uses.words[other]]:
                    accompanied += uses.votes[use]
                    break
    return heard, accompanied

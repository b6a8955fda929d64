"""The words by which an event knows its posts, and how they are learnt."""

from dataclasses import dataclass, field

import numpy as np

from groundswell.stages.events.method.matrix import Floats, Keys, WordMatrix
from groundswell.text.tags.arrays import Flags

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


@dataclass(frozen=True, eq=False)
class Rule:
    keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    weights: Floats = field(default_factory=lambda: np.empty(0))
    """For each word, the chance that a post with it is the event's."""
    usual: Floats = field(default_factory=lambda: np.empty(0))
    """Its votes a day before the event took it up. The background soon includes the event itself."""
    is_lead: Flags = field(default_factory=lambda: np.empty(0, np.bool_))
    """Whether the event is known by it. The other words count by going with these."""

    def fits(self, matrix: WordMatrix, start: int, end: int) -> Floats:
        """The chance that each post between two rows is the event's, as if its words were independent."""
        return -np.expm1(_summed(matrix, start, end, self.keys, np.log1p(-self.weights)))

    def finds_lead(self, matrix: WordMatrix, start: int, end: int) -> Flags:
        has_lead = np.zeros(end - start, np.bool_)
        for lead in matrix.numbers_of(self.keys[self.is_lead]):
            has_lead[matrix.rows[matrix.uses_of(lead, start, end)] - start] = True
        return has_lead

    def leads_with(self, key: np.uint64) -> bool:
        return bool(self.is_lead[self.keys == key].any())

    def with_lead(self, key: np.uint64, usual: float) -> "Rule":
        is_it = self.keys == key
        if is_it.any():
            least = np.where(is_it, self.usual.clip(max=usual), self.usual)
            return Rule(self.keys, self.weights, least, self.is_lead | is_it)
        keys, is_lead = np.append(self.keys, key), np.append(self.is_lead, True)
        return Rule(keys, np.append(self.weights, 0), np.append(self.usual, usual), is_lead)

    def learnt(
        self, matrix: WordMatrix, start: int, is_eligible: Flags, usual: Floats, days: float, story: Keys
    ) -> "Rule":
        """Weighed anew from the posts from row `start` on, which span so many `days`.

        A word weighs the share of its votes that are above the usual and in the eligible posts with a lead. No word
        gains by the posts that it brought in itself, so the event cannot drift.
        """
        end, size = start + len(is_eligible), len(matrix.keys) + 1
        uses = matrix.uses_between(start, end)
        words, votes = matrix.words[uses], matrix.votes[uses]
        is_core = is_eligible & self.finds_lead(matrix, start, end)
        heard = np.bincount(words, votes, size)
        in_core = np.bincount(words, votes * is_core[matrix.rows[uses] - start], size)
        known = matrix.numbers_of(self.keys)
        is_fresh = in_core >= max(FEWEST_VOTES, TELLING_SHARE * in_core.max())
        is_fresh[known] = False
        fresh = np.flatnonzero(is_fresh)
        keys, usual = np.concatenate([self.keys, matrix.keys[fresh]]), np.concatenate([self.usual, usual[fresh]])
        before = np.concatenate([self.weights, np.zeros(len(fresh))])
        is_lead = np.concatenate([self.is_lead, np.zeros(len(fresh), np.bool_)])
        every = np.concatenate([known, fresh])
        n_told = _summed(matrix, start, end, story, np.ones(len(story)))[matrix.rows[uses] - start]
        is_told = np.zeros(size, np.bool_)
        is_told[matrix.numbers_of(story)] = True
        accompanied = np.bincount(words, votes * (n_told > is_told[words]), size)[every]
        heard, in_core = heard[every], in_core[every]

        excess = (heard - usual * days).clip(0)
        # Where the event fills half of the stream, half of any word's votes are beside a lead.
        chance = min(is_core.mean(), 0.9)
        kept_company = ((accompanied + 1) / (ACCOMPANIED_SHARE * heard + 1)).clip(max=1) if len(story) > 1 else 1
        own = np.where(
            is_lead, excess * kept_company, np.minimum(excess, (in_core - chance * heard).clip(0) / (1 - chance))
        )
        memory = np.where(is_lead, 1, MEMORY)
        weights = (
            ((own + memory * before) / (heard + memory + usual.clip(max=MOST_DOUBT) * (heard > 0)))
            .clip(max=np.where(is_lead, 0.99, MOST_WEIGHT))
            .round(4)
        )
        is_kept = is_lead | (weights >= LEAST_WEIGHT)
        return Rule(keys[is_kept], weights[is_kept], usual[is_kept], is_lead[is_kept])


def _summed(matrix: WordMatrix, start: int, end: int, keys: Keys, values: Floats) -> Floats:
    by_word, uses = np.zeros(len(matrix.keys) + 1), matrix.uses_between(start, end)
    by_word[matrix.numbers_of(keys)] = values
    return np.bincount(matrix.rows[uses] - start, by_word[matrix.words[uses]], end - start).astype(np.float64)

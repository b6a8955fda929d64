"""Finds the words that more votes use than usual, and measures how their posts behave."""

from dataclasses import dataclass, replace

import numpy as np

from groundswell.stages.events.method.expectations import Counts
from groundswell.stages.events.method.matrix import Floats, WordMatrix
from groundswell.stages.events.method.words import Role
from groundswell.text.tags.arrays import Ints

FEWEST_VOTES, LEAST_LIFT = 3, 2.5
# Added to every expectation, so that a few votes cannot be endlessly surprising.
DOUBT = 0.1
AGREEING_WORDS = 5
# With no past, any word may be in 5% of the posts. A name in 20% of them, by this many votes, fills the stream.
COMMON_SHARE, FILLING_SHARE, FILLING_VOTES = 0.05, 0.2, 20
# It must have a capital or a # in this share of its uses. Twice that share leaves no doubt that a word is a name.
NAMED_SHARE = 1 / 3


@dataclass(frozen=True)
class Burst:
    word: int
    rows: Ints
    """The posts with the word, from the step at which it began to burst."""
    votes: Floats
    """The word's, in each of them."""
    surprise: float
    agreeing: Ints
    """The other bursting words in those posts that say most."""
    agreements: Floats
    """Their surprise, as far as they go with the word."""
    agreed_shares: Floats
    """The shares of the votes that have the commonest other bursting word, and the next."""
    hashtag: int
    hashtag_share: float
    """The share of the votes that `hashtag`, the commonest bursting one, carries."""
    wording_share: float
    """The share of their words that two of the posts have in common."""
    naming_share: float
    """The share of the votes that name anyone or anywhere."""
    same_name_share: float
    """The share that have the commonest bursting name."""
    is_named: bool
    """Whether most of its uses have a capital or a #."""
    is_filling: bool

    @property
    def has_one_name(self) -> bool:
        """Whether its posts are about one person or place."""
        return self.is_named or self.same_name_share >= 0.5


def surprise(observed: Floats, expected: Floats) -> Floats:
    """The log-likelihood ratio of a Poisson count. It is 0 unless the count is above its expectation."""
    expected = expected + DOUBT
    observed = np.maximum(observed, expected)
    return np.asarray(observed * np.log(observed / expected) - observed + expected)


def bursts_at(matrix: WordMatrix, step: int, scales: list[Counts], least: float) -> list[Burst]:
    """Of the words in this step, each at the scale at which it is most surprising, if that is at `least` so much."""
    words = np.unique(matrix.words[matrix.uses_between(matrix.row_at(step), matrix.row_at(step + 1))])
    scales = [counts if counts.has_past else _without_past(matrix, step, counts) for counts in scales]
    surprises = np.zeros((len(scales), len(words)))
    for own, counts in zip(surprises, scales, strict=True):
        observed, expected = counts.observed[words], counts.expected[words]
        fewest = FEWEST_VOTES if counts.has_past else (expected * FILLING_SHARE / COMMON_SHARE).clip(FILLING_VOTES)
        own += surprise(observed, expected) * (observed >= np.maximum(fewest, LEAST_LIFT * expected))
    best = surprises.argmax(axis=0)
    found = (
        _measured(matrix, step, words[place], scales[best[place]], surprises[best[place], place])
        for place in np.flatnonzero(surprises.max(axis=0, initial=0) >= least)
    )
    return list(filter(None, found))


def _without_past(matrix: WordMatrix, step: int, counts: Counts) -> Counts:
    n_posts = matrix.row_at(step + 1) - matrix.row_at(step + 1 - counts.length)
    return replace(counts, expected=np.full_like(counts.expected, COMMON_SHARE * n_posts))


def _measured(matrix: WordMatrix, step: int, word: int, counts: Counts, amount: float) -> Burst | None:
    own = matrix.uses_of(word, matrix.row_at(step + 1 - counts.length), matrix.row_at(step + 1))
    own = own[matrix.votes[own] > 0]
    if counts.has_past:
        own = own[_start(matrix.steps[matrix.rows[own]], matrix.votes[own], step, counts, word) :]
    named_share = (matrix.roles[own] <= Role.NAME).mean()
    rows, votes = matrix.rows[own], matrix.votes[own]
    if (total := votes.sum()) < FEWEST_VOTES or (not counts.has_past and named_share < NAMED_SHARE):
        return None
    uses = matrix.uses_in(rows)
    others, places = np.unique(matrix.words[uses], return_inverse=True)
    roles, weights = matrix.roles[uses], np.repeat(votes, matrix.offsets[rows + 1] - matrix.offsets[rows])
    observed, expected = counts.observed[others], counts.expected[others]
    is_bursting = observed >= 2 * expected

    together = np.bincount(places, np.minimum(weights, matrix.votes[uses]) * (roles != Role.HASHTAG))
    together *= (others != word) & (together > 1)
    agreements = surprise(observed, expected) * together**2 / (observed.clip(1) * total)
    best = np.argsort(-agreements, kind="stable")[:AGREEING_WORDS]
    written = weights * (roles != Role.PART)
    having = np.bincount(places, written)
    in_common = ((having**2).sum() - (written**2).sum()) / max(total**2 - (votes**2).sum(), 1)
    carried = np.bincount(places, weights * (roles == Role.HASHTAG)) * is_bursting
    is_name = roles <= Role.NAME
    return Burst(
        word,
        rows,
        votes,
        amount,
        others[best],
        agreements[best],
        agreed_shares=np.sort(np.append(together * is_bursting, 0))[:-3:-1] / total,
        hashtag=others[carried.argmax()],
        hashtag_share=carried.max() / total,
        wording_share=in_common * total / having.sum(),
        naming_share=votes @ np.isin(rows, matrix.rows[uses[is_name]]) / total,
        same_name_share=(np.bincount(places, weights * is_name) * is_bursting).max() / total,
        is_named=named_share >= 2 * NAMED_SHARE,
        is_filling=not counts.has_past,
    )


def _start(steps: Ints, votes: Floats, step: int, counts: Counts, word: int) -> int:
    """The first of a word's uses from which on they are most surprising. Earlier ones are its usual chatter."""
    firsts = np.flatnonzero(np.r_[True, steps[1:] != steps[:-1]])
    from_then = votes[::-1].cumsum()[::-1][firsts]
    expected = (counts.expected[word] + DOUBT) * (step + 1 - steps[firsts]) / counts.length
    return int(firsts[surprise(from_then, expected).argmax()])

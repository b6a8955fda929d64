"""Finds the words that more votes use than usual, and measures how their posts behave."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.events.method.expectations import COMMON_SHARE, Expectations, counts
from groundswell.stages.events.method.matrix import Floats, Keys, Uses, WordMatrix
from groundswell.stages.events.method.words import Role
from groundswell.text.tags.arrays import Flags, Ints, number

FEWEST_VOTES, LEAST_LIFT = 3, 2.5
# Added to every expectation, so that a few votes cannot be endlessly surprising.
DOUBT = 0.1
AGREEING_WORDS = 5
# With no past, a name in 20% of the posts, by this many votes, fills the stream.
FILLING_SHARE, FILLING_VOTES = 0.2, 20
# It must have a capital or a # in this share of its uses. Twice that share leaves no doubt that a word is a name.
NAMED_SHARE = 1 / 3


class Burst(NamedTuple):
    """Each share is of its votes, unless it says otherwise."""

    rows: Ints
    """The posts with the word, from the step at which it began to burst."""
    votes: Floats
    """The word's, in each of them."""
    agreeing: list[int]
    """The keys of the other bursting words in those posts that say most."""
    agreements: list[float]
    """Their surprise, as far as they go with the word."""
    agreed_shares: list[float]
    """Of the commonest other bursting word, and the next."""
    key: int
    step: int
    word: int
    n_votes: float
    surprise: float
    hashtag: int
    hashtag_share: float
    """Of the commonest bursting hashtag."""
    wording_share: float
    """The share of their words that two of the posts have in common."""
    naming_share: float
    """Of the posts that name anyone or anywhere."""
    same_name_share: float
    """Of the commonest bursting name."""
    link_row: int
    link_share: float
    """Of the commonest link, which the post at `link_row` has."""
    author_share: float
    """Of the author with the most."""
    original_share: float
    harm_share: float
    figures_share: float
    tagging_share: float
    is_named: bool
    """Whether most of its uses have a capital or a #."""
    is_filling: bool

    @property
    def has_one_name(self) -> bool:
        """Whether its posts are about one person or place."""
        return self.is_named or self.same_name_share >= 0.5


class _Posts(NamedTuple):
    steps: Ints
    links: Ints
    authors: Ints
    is_original: Flags
    tells_of_harm: Flags
    is_figures: Flags
    tags_strangers: Flags


# A burst's plain fields, as the compiled loops fill them in.
PLAIN = list(Burst._fields[Burst._fields.index("step") :])
LISTS = [("bounds", int, 2), ("agreeing", np.uint64, AGREEING_WORDS), ("agreements", float, AGREEING_WORDS)]
RECORD = np.dtype([*((name, Burst.__annotations__[name]) for name in PLAIN), *LISTS, ("agreed", float, 2)], align=True)
# A word's votes in a burst's posts: beside the bursting word, at all, as a hashtag, and as a name.
TOGETHER, HAVING, CARRIED, NAMED = range(4)


def bursts_in(matrix: WordMatrix, known: Expectations, steps: Ints, least: Floats) -> Iterator[Burst]:
    """Of the words in each step, each over the span in which it is most surprising, if that is at `least` so much."""
    uses, places = matrix.uses, np.where(matrix.steps < steps[0], -1, steps.searchsorted(matrix.steps))
    found = np.empty((len(uses.words), 2), np.int64)
    size = _find(uses, known, places, least, DOUBT, found)
    if not size:
        return
    voted = np.flatnonzero(uses.votes[uses.by_word] > 0)
    voting = uses._replace(by_word=uses.by_word[voted], word_offsets=voted.searchsorted(uses.word_offsets))
    flags = map(matrix.column, _Posts._fields[-3:])
    posts = _Posts(matrix.steps, number(matrix.links)[0].astype(np.int64), matrix.authors, matrix.is_original, *flags)
    records, tallies = np.zeros(size, RECORD), np.zeros((max(len(matrix.keys), len(matrix.steps)), 4))
    _measure(voting, known, posts, found, DOUBT, tallies, records)
    rows, votes, kept = uses.rows[voting.by_word], uses.votes[voting.by_word], records[records["bounds"][:, 1] > 0]
    columns = (
        kept["bounds"],
        kept[PLAIN],
        kept["agreeing"],
        kept["agreements"],
        kept["agreed"],
        uses.keys[kept["word"]],
    )
    for (start, end), plain, *others in zip(*(column.tolist() for column in columns), strict=True):
        yield Burst._make((rows[start:end], votes[start:end], *others, *plain))


@inner
def _surprise(observed: float, expected: float) -> float:
    """The log-likelihood ratio of a Poisson count. It is 0 unless the count is above its expectation."""
    return observed * np.log(observed / expected) - observed + expected if observed > expected else 0.0


@compiled
def _find(uses: Uses, known: Expectations, places: Ints, least: Floats, doubt: float, found: Ints) -> int:
    """Lists the span and word of each burst, and returns how many there are. `places` are those of the posts' steps."""
    n_found = 0
    for word in range(len(uses.keys)):
        heard, end = 0.0, uses.word_offsets[word + 1]
        for at in range(uses.word_offsets[word], end):
            place, heard = places[uses.rows[uses.by_word[at]]], heard + uses.votes[uses.by_word[at]]
            if place < 0 or heard < FEWEST_VOTES or (at + 1 < end and places[uses.rows[uses.by_word[at + 1]]] == place):
                continue
            best, most = 0, 0.0
            for span in range(place * known.n_scales, (place + 1) * known.n_scales):
                observed, expected, _ = counts(known, span, word)
                filling = max(expected * FILLING_SHARE / COMMON_SHARE, FILLING_VOTES)
                is_enough = observed >= max(FEWEST_VOTES if known.has_past[span] else filling, LEAST_LIFT * expected)
                amount = _surprise(observed, expected + doubt) if is_enough else 0.0
                if amount > most:
                    best, most = span, amount
            found[n_found, 0], found[n_found, 1] = best, word
            n_found += most >= least[place]
    return n_found


@compiled
def _measure(
    uses: Uses, known: Expectations, posts: _Posts, found: Ints, doubt: float, tallies: Floats, records: Any
) -> None:
    """The `bounds` of a burst's uses stay zero if it proves to be none. Each step leaves `tallies` zero again."""
    for place in range(len(records)):
        burst, span, word = records[place], found[place, 0], found[place, 1]
        observed, expected, _ = counts(known, span, word)
        burst.step, burst.word, burst.is_filling = known.ends[span], word, not known.has_past[span]
        burst.surprise = _surprise(observed, expected + doubt)
        start, end = _bursting_uses(uses, posts.steps, burst, known.lengths[span], expected + doubt, doubt)
        own, n_named = uses.by_word[start:end], 0
        for use in own:
            burst.n_votes += uses.votes[use]
            n_named += uses.roles[use] <= Role.NAME.value
        if burst.n_votes < FEWEST_VOTES or (burst.is_filling and n_named / len(own) < NAMED_SHARE):
            continue
        burst.bounds[0], burst.bounds[1], burst.is_named = start, end, n_named / len(own) >= 2 * NAMED_SHARE
        burst.link_share, burst.link_row = _commonest(uses, own, posts.links, tallies, burst.n_votes)
        burst.author_share, _ = _commonest(uses, own, posts.authors, tallies, burst.n_votes)
        _tally_posts(uses, own, posts, tallies, burst)
        _weigh_words(uses, own, known, span, doubt, tallies, burst)


@inner
def _bursting_uses(uses: Uses, steps: Ints, burst: Any, length: int, expected: float, doubt: float) -> tuple[int, int]:
    """The word's uses from the step on from which they are most surprising. Earlier ones are its usual chatter."""
    first, end = uses.word_offsets[burst.word], uses.word_offsets[burst.word + 1]
    while steps[uses.rows[uses.by_word[end - 1]]] > burst.step:
        end -= 1
    start, heard, most = end, 0.0, -np.inf
    for at in range(end - 1, first - 1, -1):
        step, heard = steps[uses.rows[uses.by_word[at]]], heard + uses.votes[uses.by_word[at]]
        if burst.step - step >= length:
            break
        if at == first or steps[uses.rows[uses.by_word[at - 1]]] < step:
            amount = _surprise(heard, expected * (burst.step - step + 1) / length + doubt)
            if amount >= most or burst.is_filling:
                start, most = at, amount
    return start, end


@inner
def _commonest(uses: Uses, own: Ints, numbers: Ints, tallies: Floats, total: float) -> tuple[float, int]:
    """The share of the votes that the commonest of the posts' `numbers` has, and its first row."""
    for use in own:
        tallies[numbers[uses.rows[use]], 0] += uses.votes[use]
    most, holder = 0.0, 0
    for use in own:
        row = uses.rows[use]
        if tallies[numbers[row], 0] > most:
            most, holder = tallies[numbers[row], 0], row
        tallies[numbers[row], 0] = 0
    return most / total, holder


@inner
def _tally_posts(uses: Uses, own: Ints, posts: _Posts, tallies: Floats, burst: Any) -> None:
    squares = written = in_common = 0.0
    for use in own:
        row, vote, is_naming = uses.rows[use], uses.votes[use], False
        for other in range(uses.offsets[row], uses.offsets[row + 1]):
            word, role = uses.words[other], uses.roles[other]
            if role != Role.PART.value:
                # Each pair of posts with the word, in both orders.
                in_common, written = in_common + 2 * vote * tallies[word, HAVING], written + vote
                tallies[word, HAVING] += vote
                tallies[word, TOGETHER] += min(vote, uses.votes[other]) * (role != Role.HASHTAG.value)
                tallies[word, CARRIED] += vote * (role == Role.HASHTAG.value)
                tallies[word, NAMED] += vote * (role <= Role.NAME.value)
                is_naming |= role <= Role.NAME.value
        squares += vote * vote
        burst.naming_share += vote * is_naming
        burst.original_share += vote * posts.is_original[row]
        burst.harm_share += vote * posts.tells_of_harm[row]
        burst.figures_share += vote * posts.is_figures[row]
        burst.tagging_share += vote * posts.tags_strangers[row]
    total = burst.n_votes
    burst.wording_share = in_common / max(total * total - squares, 1.0) * total / written
    burst.naming_share /= total
    burst.original_share /= total
    burst.harm_share /= total
    burst.figures_share /= total
    burst.tagging_share /= total


@inner
def _weigh_words(
    uses: Uses, own: Ints, known: Expectations, span: int, doubt: float, tallies: Floats, burst: Any
) -> None:
    """Finds which other words of its posts burst too. Between equals, the lowest word comes first."""
    total, agreed = burst.n_votes, burst.agreed
    for use in own:
        for other in range(uses.offsets[uses.rows[use]], uses.offsets[uses.rows[use] + 1]):
            word = uses.words[other]
            together, carried, named = tallies[word, TOGETHER], tallies[word, CARRIED] / total, tallies[word, NAMED]
            together *= word != burst.word and together > 1
            tallies[word, TOGETHER] = tallies[word, HAVING] = tallies[word, CARRIED] = tallies[word, NAMED] = 0
            if not together + named:
                continue
            observed, expected, _ = counts(known, span, word)
            amount = _surprise(observed, expected + doubt) * (together * together) / (max(observed, 1.0) * total)
            if amount:
                _rank(burst.agreements, burst.agreeing, amount, uses.keys[word])
            if observed >= 2 * expected:
                agreed[1] = max(agreed[1], min(agreed[0], together / total))
                agreed[0] = max(agreed[0], together / total)
                burst.same_name_share = max(burst.same_name_share, named / total)
                if carried > burst.hashtag_share or (carried == burst.hashtag_share and word < burst.hashtag):
                    burst.hashtag_share, burst.hashtag = carried, word


@inner
def _rank(amounts: Floats, keys: Keys, amount: float, key: np.uint64) -> None:
    for place in range(len(amounts)):
        if amount > amounts[place] or (amount == amounts[place] and key < keys[place]):
            amounts[place], keys[place], amount, key = amount, key, amounts[place], keys[place]

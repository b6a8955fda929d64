"""What the recent steps said, and what each source's past leads one to expect of them."""

from typing import NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.events.method.background import Background
from groundswell.stages.events.method.matrix import Floats, Keys, Uses, WordMatrix, number_of
from groundswell.text.tags.arrays import Flags, Ints, offsets_of

# A word that a source has never used is taken as used this often.
UNSEEN = 0.5
# With no past, any word may be in 5% of the posts.
COMMON_SHARE = 0.05


class Expectations(NamedTuple):
    """A span is the steps of one length up to one step. They are numbered by that step, and then by length.

    A cell is a word's votes from one source in one step. Those of a word are in order of step.
    """

    n_scales: int
    day: int
    ends: Ints
    lengths: Ints
    has_past: Flags
    growth: Floats
    """For each span and source, the votes to expect for each earlier one."""
    least: Floats
    first_cells: Ints
    last_cells: Ints
    """For each word, the one after its last."""
    cell_steps: Ints
    cell_sources: Ints
    cell_votes: Floats


def expectations_of(matrix: WordMatrix, background: Background, steps: Ints, scales: list[int]) -> Expectations:
    """The last of the `scales` is a day.

    Each source is compared with its own past, so its outage or arrival changes nothing for the others. A source is left
    out while it has less past than present, unless every source is so new.
    """
    ends, lengths, day = np.repeat(steps, len(scales)), np.tile(scales, len(steps)), scales[-1]
    sources, known, using, posting = background.sources_with(matrix)
    # The background counts as a step long ago.
    times = np.append(matrix.steps[0] - 3 * day, np.unique(matrix.steps))
    cells = times.searchsorted(matrix.steps) * len(sources) + posting
    posts = np.bincount(cells, minlength=len(times) * len(sources)).reshape(len(times), -1).astype(float)
    before, last = (times.searchsorted(own, side="right") - 1 for own in (ends - lengths, ends))
    n_now = posts.cumsum(axis=0)[last] - posts.cumsum(axis=0)[before]
    posts[0, known] = background.sources["n_posts"].to_numpy()
    n_past = posts.cumsum(axis=0)[before]

    is_known = (n_past >= n_now) & (n_past > 0)
    has_past = is_known.any(axis=1)
    # Fewer posts make the usual words no rarer: a file may hide a silent source among the others.
    age = background.n_steps - matrix.steps[0] + ends - lengths + 1
    growth = np.maximum(n_now / n_past.clip(1), (lengths / age.clip(lengths))[:, None]) * is_known
    # Added in order, so that the sources of later steps cannot change the last bit.
    unseen = UNSEEN * (growth * n_now).cumsum(axis=1)[:, -1] / (is_known * n_now).sum(axis=1).clip(1)
    least = np.where(has_past, unseen, COMMON_SHARE * n_now.sum(axis=1))

    uses, past_words = matrix.uses, np.empty_like(using)
    _look_up(matrix.keys, background.uses["word"].to_numpy(writable=True), past_words)
    room = offsets_of(np.bincount(past_words, minlength=len(uses.keys) + 1)) + uses.word_offsets
    of_cells = np.empty(room[-1], np.int64), np.empty(room[-1], np.int64), np.empty(room[-1])
    found = Expectations(len(scales), day, ends, lengths, has_past, growth, least, room, room.copy(), *of_cells)
    past = using, past_words, background.uses["votes"].to_numpy(writable=True)
    _fill(found, times[0], past, uses, (cells.argsort(), matrix.steps, posting))
    return found


@inner
def counts(known: Expectations, span: int, word: int) -> tuple[float, float, float]:
    """A word's votes in a span: those observed, those expected, and those of sources with too little past."""
    end, length, has_past = known.ends[span], known.lengths[span], known.has_past[span]
    observed = expected = yesterday = unjudged = 0.0
    for cell in range(known.first_cells[word], known.last_cells[word]):
        age, votes = end - known.cell_steps[cell], known.cell_votes[cell]
        if age < 0:
            break
        factor = known.growth[span, known.cell_sources[cell]]
        if age >= length:
            expected += factor * votes
            # What was said at this time yesterday is a habit, or no longer new.
            if has_past and 0 <= age - known.day < length < known.day:
                yesterday += votes
        elif factor > 0 or not has_past:
            observed += votes
        else:
            unjudged += votes
    return observed, max(expected, yesterday) + known.least[span], unjudged


@compiled
def usual_votes(known: Expectations, span: int, word: int) -> float:
    """In a day, judged by one span. With span -1, no word has any."""
    if span < 0:
        return 0.0
    _, expected, unjudged = counts(known, span, word)
    return float((expected + unjudged) * known.day / known.lengths[span])


def longest_spans(known: Expectations) -> list[int]:
    """For each step, its longest span that has a past, or -1."""
    spans = np.where(known.has_past, np.arange(len(known.ends)), -1)
    return list(spans.reshape(-1, known.n_scales).max(axis=1).tolist())


@compiled
def _look_up(keys: Keys, wanted: Keys, words: Ints) -> None:
    for place in range(len(wanted)):
        words[place] = number_of(keys, wanted[place])


@compiled
def _fill(
    known: Expectations, long_ago: int, past: tuple[Ints, Ints, Floats], uses: Uses, posts: tuple[Ints, ...]
) -> None:
    """From the background's uses, and then from the posts, whose `rows` are in order of step and source."""
    (using, words, votes), (rows, steps, posting) = past, posts
    for place in range(len(words)):
        if words[place] < len(uses.keys):
            _add(known, words[place], long_ago, using[place], votes[place])
    for row in rows:
        for use in range(uses.offsets[row], uses.offsets[row + 1]):
            _add(known, uses.words[use], steps[row], posting[row], uses.votes[use])


@inner
def _add(known: Expectations, word: int, step: int, source: int, votes: float) -> None:
    cell = known.last_cells[word]
    if cell > known.first_cells[word] and known.cell_steps[cell - 1] == step and known.cell_sources[cell - 1] == source:
        known.cell_votes[cell - 1] += votes
    else:
        known.cell_steps[cell], known.cell_sources[cell], known.cell_votes[cell] = step, source, votes
        known.last_cells[word] += 1

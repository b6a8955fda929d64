"""The default method: a post is compared with the running sum of each story's posts.

The cosine is adjusted. A story that was cited lately is likelier to be cited again. A short post can hold only a few
of a busy story's many terms, so a smaller cosine is as good a sign. But one shared term is often chance, so the
strongest earns no such gain, and counts for less as the story lies dormant. And the more stories are saved, the more
alike one of them is by chance.
"""

import numpy as np

from groundswell.stages.stories.method.compiled import inner
from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.index import Index, list_of
from groundswell.stages.stories.method.saved import FREE, Rules, Saved, lookup_cell, product
from groundswell.stages.stories.method.terms import Array

THRESHOLD = 0.145
STORY_TERMS = 128
FILTER_TERMS = 16
# The stories that look best by their top terms are compared in full.
SHORTLIST = 6
# Only recent posts make a story busy. Were all to count, chance citations would snowball until it drew in anything.
BUSY_GAIN = 8.0
HALF_BUSY = 10
COOLING_US = 6 * 3_600e6
HALF_DORMANT_US = 24 * 3_600e6
UNCROWDED_STORIES = 200
CROWDING_GAIN = 0.25
STALE_SHARE = 0.7
HALF_STALE_US = 48 * 3_600e6
# Each citation fades the story's earlier weights, so that new terms can displace old ones.
RETAINED = 0.998
# With embeddings, this share of a score is their cosine beyond what unrelated texts have.
MEANING_SHARE = 0.45
UNRELATED_COSINE = 0.3


@inner
def shortlist(
    saved: Saved, index: Index, documents: Documents, post: int, rules: Rules, since: int, found: Array, best: Array
) -> None:
    """Merges into `best` the stories stamped `since` or later, scored by the top terms they share with the post."""
    n_found, start, oldest = 0, documents.offsets[post], documents.times[post] - rules.max_age
    for entry in documents.entries[start : min(start + rules.filter_terms, documents.offsets[post + 1])]:
        own = list_of(index, entry["term"])
        for at in range(own["end"] - 1, own["start"] - 1, -1):
            posting = index.postings[at]
            story = saved.stories[posting["slot"]]
            if posting["stamp"] < since:
                break
            if posting["term"] != entry["term"] or posting["stamp"] != story["stamp"]:
                continue
            if story["changed_at"] < oldest:
                break
            found[n_found] = posting["slot"]
            n_found += story["overlap"] == 0
            shared = entry["query"] * posting["weight"]
            story["overlap"] += shared
            story["peak"] = max(story["peak"], shared)
    # Texts in two languages may share no term, so with embeddings every story is a candidate.
    is_any_candidate = saved.vectors.shape[1] > 0
    most_gain = BUSY_GAIN * documents.brevity[post]
    for at in range(len(saved.stories) if is_any_candidate else n_found):
        slot = at if is_any_candidate else found[at]
        story = saved.stories[slot]
        cosine, peak = np.float64(story["overlap"]), np.float64(story["peak"])
        # Slightly over, so that rounding cannot rule out a story.
        has_chance = is_any_candidate or 1.001 * cosine + (cosine - peak) * most_gain >= best[-1]["score"]
        if has_chance and story["stamp"] >= since and story["changed_at"] >= oldest:
            offer(best, slot, story["stamp"], _score(saved, slot, documents, post, cosine, peak))
        story["overlap"], story["peak"] = 0, 0


@inner
def offer(best: Array, slot: int, stamp: int, score: float) -> None:
    """Keeps `best` in order of score, and then of stamp."""
    place = len(best)
    while place > 0 and (score, stamp) > (best[place - 1]["score"], best[place - 1]["stamp"]):
        if place < len(best):
            best[place] = best[place - 1]
        place -= 1
    if place < len(best):
        best[place]["slot"], best[place]["stamp"], best[place]["score"] = slot, stamp, score


@inner
def best_of(best: Array, saved: Saved, documents: Documents, post: int, lookup: Array) -> tuple[int, float]:
    chosen, highest = FREE, 0.0
    for match in best:
        if match["stamp"] != FREE:
            total, peak = product(saved, match["slot"], documents, lookup)
            norm = saved.stories[match["slot"]]["norm"]
            score = _score(saved, match["slot"], documents, post, total / norm, peak / norm)
            if score > highest:
                chosen, highest = match["slot"], score
    return chosen, highest


@inner
def _score(saved: Saved, slot: int, documents: Documents, post: int, cosine: float, peak: float) -> float:
    """`peak` is the part of the cosine that is owed to the strongest shared term."""
    story, brevity = saved.stories[slot], documents.brevity[post]
    idle, heat = documents.times[post] - story["changed_at"], _heat(story, documents.times[post])
    gained = (cosine - peak) * BUSY_GAIN * brevity * heat / (heat + HALF_BUSY)
    # The power spares short articles, whose strongest term is seldom all that they share.
    doubted = peak * brevity**4 * idle / (idle + HALF_DORMANT_US)
    score: float = cosine + gained - doubted
    if saved.vectors.shape[1]:
        score += MEANING_SHARE * (_meaning(saved.vectors[slot], documents.vectors[post]) - UNRELATED_COSINE - score)
    freshness: float = HALF_STALE_US / (HALF_STALE_US + idle)
    return score * (STALE_SHARE + (1 - STALE_SHARE) * freshness)


@inner
def _heat(story: Array, now: int) -> float:
    return float(story["heat"] * np.exp((story["changed_at"] - now) / COOLING_US))


@inner
def crowding(n_stories: int) -> float:
    """What a score is divided by. The best of many chance likenesses grows with the logarithm of their number."""
    return float(1 + CROWDING_GAIN * np.log(max(1.0, n_stories / UNCROWDED_STORIES)))


@inner
def _meaning(story: Array, post: Array) -> float:
    both, squares = 0.0, 0.0
    for at in range(len(story)):
        both += story[at] * post[at]
        squares += story[at] * story[at]
    return float(both / np.sqrt(squares))


@inner
def absorb(saved: Saved, slot: int, documents: Documents, post: int, lookup: Array, is_known: Array) -> None:
    """Adds the post to the story's sum, which keeps its strongest terms."""
    story, terms, start = saved.stories[slot], saved.terms[slot], documents.offsets[post]
    size, story["heat"] = story["n_terms"], _heat(story, documents.times[post]) + 1
    for at in range(size):
        term, weight = terms[at]["term"], terms[at]["weight"] * RETAINED
        entry = lookup[lookup_cell(lookup, documents, term)]
        if entry != FREE:
            weight += documents.entries[entry]["weight"]
            is_known[entry - start] = True
        _sink(terms, at, term, weight)
    for entry in range(start, documents.offsets[post + 1]):
        new = documents.entries[entry]
        if not is_known[entry - start] and (size < len(terms) or new["weight"] > terms[-1]["weight"]):
            size = min(size + 1, len(terms))
            _sink(terms, size - 1, new["term"], np.float64(new["weight"]))
        is_known[entry - start] = False
    squares = 0.0
    for at in range(size):
        squares += terms[at]["weight"] ** 2
    story["n_terms"], story["norm"] = size, np.sqrt(squares)
    for at in range(saved.vectors.shape[1]):
        saved.vectors[slot, at] = saved.vectors[slot, at] * RETAINED + documents.vectors[post, at]


@inner
def _sink(terms: Array, place: int, term: int, weight: float) -> None:
    """Overwrites `place`, and moves the term ahead of all weaker ones."""
    while place > 0 and terms[place - 1]["weight"] < np.float32(weight):
        terms[place] = terms[place - 1]
        place -= 1
    terms[place]["term"], terms[place]["weight"] = term, weight

"""The default method: a post is compared with the running sum of each story's posts.

The cosine is adjusted. A story that was cited lately is likelier to be cited again. A short post can hold only a few
of a busy story's many terms, so a smaller cosine is as good a sign. But one shared term is often chance, so the
strongest earns no such gain, and counts for less as the story lies dormant. And the more stories are saved, the more
alike one of them is by chance.
"""

from typing import Any

import numpy as np

from groundswell.compiling import inner
from groundswell.stages.stories.method.documents import Post
from groundswell.stages.stories.method.index import Index, list_of
from groundswell.stages.stories.method.prefetching import prefetch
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
# A bound on a score is raised by this, so that rounding cannot rule out a story.
MARGIN = 1.001


@inner
def shortlist(saved: Saved, index: Index, post: Post, rules: Rules, since: int, found: Array, best: Array) -> None:
    """Merges into `best` the stories stamped `since` or later, scored by the top terms they share with the post."""
    top, oldest = post.entries[: rules.filter_terms], post.time - rules.max_age
    first_list = index.usage[0]["n_lists_read"] + 1
    n_found = _mark(saved, index, top, found)
    # Texts in two languages may share no term, so with embeddings every story is a candidate.
    is_any_candidate = saved.vectors.shape[1] > 0
    for at in range(len(saved.stories) if is_any_candidate else n_found):
        slot = at if is_any_candidate else found[at]
        mark, story = index.marks[slot], saved.stories[slot]
        alone = top[mark["list"] - first_list]["query"] * mark["weight"] if mark["list"] >= first_list else 0.0
        cosine, peak = story["overlap"] + alone, story["peak"] + alone
        most = cosine + (cosine - peak) * BUSY_GAIN * post.brevity * story["heat"] / (story["heat"] + HALF_BUSY)
        has_chance = is_any_candidate or MARGIN * most >= best[-1]["score"]
        if has_chance and story["stamp"] >= since and story["changed_at"] >= oldest:
            offer(best, slot, story["stamp"], _score(saved, slot, post, cosine, peak))
        story["overlap"], story["peak"] = 0, 0
    for match in best:
        prefetch(saved.terms[match["slot"]], 0, saved.stories[match["slot"]]["n_terms"])
    if not is_any_candidate:
        for entry in top:
            _offer_single(saved, index, post, entry, since, oldest, best)


@inner
def _mark(saved: Saved, index: Index, top: Array, found: Array) -> int:
    """Puts the stories that share several terms with `top` in `found`, sums what they share, and counts them.

    Nearly all share only one. They keep its weight in their mark, and their larger records are not touched.
    """
    first_list, n_found = index.usage[0]["n_lists_read"] + 1, 0
    index.usage[0]["n_lists_read"] += len(top)
    for number in range(len(top)):
        own = list_of(index, top[number]["term"])
        slots, weights = index.slots[own["start"] : own["end"]], index.weights[own["start"] : own["end"]]
        for at in range(len(slots)):
            mark = index.marks[slots[at]]
            if mark["list"] < first_list:
                mark["list"], mark["weight"] = first_list + number, weights[at]
                continue
            story, shared = saved.stories[slots[at]], top[number]["query"] * weights[at]
            if mark["weight"]:
                story["overlap"] = story["peak"] = top[mark["list"] - first_list]["query"] * mark["weight"]
                found[n_found], mark["weight"] = slots[at], 0
                n_found += 1
            story["overlap"], story["peak"] = story["overlap"] + shared, max(story["peak"], shared)
    return n_found


@inner
def _offer_single(saved: Saved, index: Index, post: Post, entry: Any, since: int, oldest: int, best: Array) -> None:
    """Offers the stories that share only this term. None scores more than the term gives, so few have a chance."""
    own, least = list_of(index, entry["term"]), np.float32(best[-1]["score"] / (MARGIN * entry["query"]))
    slots, weights = index.slots[own["start"] : own["end"]], index.weights[own["start"] : own["end"]]
    for at in range(len(slots) if least <= MARGIN else 0):
        if weights[at] >= least and index.marks[slots[at]]["weight"]:
            slot, cosine = int(slots[at]), np.float64(entry["query"] * weights[at])
            if saved.stories[slot]["stamp"] >= since and saved.stories[slot]["changed_at"] >= oldest:
                offer(best, slot, saved.stories[slot]["stamp"], _score(saved, slot, post, cosine, cosine))
                least = np.float32(best[-1]["score"] / (MARGIN * entry["query"]))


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
def best_of(best: Array, saved: Saved, post: Post, lookup: Array) -> tuple[int, float]:
    chosen, highest = FREE, 0.0
    for match in best:
        if match["stamp"] != FREE:
            total, peak = product(saved, match["slot"], post.entries, lookup)
            norm = saved.stories[match["slot"]]["norm"]
            score = _score(saved, match["slot"], post, total / norm, peak / norm)
            if score > highest:
                chosen, highest = match["slot"], score
    return chosen, highest


@inner
def _score(saved: Saved, slot: int, post: Post, cosine: float, peak: float) -> float:
    """`peak` is the part of the cosine that is owed to the strongest shared term."""
    story, brevity = saved.stories[slot], post.brevity
    idle, heat = post.time - story["changed_at"], _heat(story, post.time) if cosine != peak else 0.0
    gained = (cosine - peak) * BUSY_GAIN * brevity * heat / (heat + HALF_BUSY)
    # The power spares short articles, whose strongest term is seldom all that they share.
    doubted = peak * brevity**4 * idle / (idle + HALF_DORMANT_US)
    score: float = cosine + gained - doubted
    if saved.vectors.shape[1]:
        score += MEANING_SHARE * (_meaning(saved.vectors[slot], post.vector) - UNRELATED_COSINE - score)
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
def absorb(saved: Saved, slot: int, post: Post, lookup: Array, is_known: Array) -> None:
    """Adds the post to the story's sum, which keeps its strongest terms."""
    story, terms, entries = saved.stories[slot], saved.terms[slot], post.entries
    size, story["heat"] = story["n_terms"], _heat(story, post.time) + 1
    for at in range(size):
        term, weight = terms[at]["term"], terms[at]["weight"] * RETAINED
        entry = lookup[lookup_cell(lookup, entries, term)]
        if entry != FREE:
            weight += entries[entry]["weight"]
            is_known[entry] = True
        _sink(terms, at, term, weight)
    for entry in range(len(entries)):
        new = entries[entry]
        if not is_known[entry] and (size < len(terms) or new["weight"] > terms[-1]["weight"]):
            size = min(size + 1, len(terms))
            _sink(terms, size - 1, new["term"], np.float64(new["weight"]))
        is_known[entry] = False
    squares = 0.0
    for at in range(size):
        squares += terms[at]["weight"] ** 2
    story["n_terms"], story["norm"] = size, np.sqrt(squares)
    for at in range(saved.vectors.shape[1]):
        saved.vectors[slot, at] = saved.vectors[slot, at] * RETAINED + post.vector[at]


@inner
def _sink(terms: Array, place: int, term: int, weight: float) -> None:
    """Overwrites `place`, and moves the term ahead of all weaker ones."""
    while place > 0 and terms[place - 1]["weight"] < np.float32(weight):
        terms[place] = terms[place - 1]
        place -= 1
    terms[place]["term"], terms[place]["weight"] = term, weight

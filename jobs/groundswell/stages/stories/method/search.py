"""Finds the story that a post cites, alone or with hints from tasks that each searched a partition of the stories.

A partition is searched for a block of posts at once, so its hints know nothing of the stories that the block itself
changes. Those are searched here. Where hints cannot settle the answer, all stories are, so the result is the same.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.stories.method import centroid
from groundswell.stages.stories.method.centroid import best_of, offer, shortlist
from groundswell.stages.stories.method.documents import Documents, Post, post_at
from groundswell.stages.stories.method.index import Index
from groundswell.stages.stories.method.okapi import first_match
from groundswell.stages.stories.method.saved import FREE, LOOKUP_SIZE, MATCH, Rules, Saved, clear_lookup, fill_lookup
from groundswell.stages.stories.method.terms import Array

HINTS_PER_PARTITION = 3 * centroid.SHORTLIST


class Scratch(NamedTuple):
    lookup: Array
    numbers: Array
    flags: Array
    best: Array

    @classmethod
    def of(cls, saved: Saved) -> "Scratch":
        lookup, numbers = np.full(LOOKUP_SIZE, FREE, np.int16), np.zeros(max(saved.terms.shape) + 1, np.int64)
        return cls(lookup, numbers, np.zeros(LOOKUP_SIZE, bool), np.zeros(centroid.SHORTLIST, MATCH))


class Hints(NamedTuple):
    matches: Array
    """For each post and partition, the best stories."""
    since: int
    """The hints cover the stories stamped before this."""

    @classmethod
    def none(cls, n_posts: int) -> "Hints":
        return cls(np.zeros((n_posts, 0, 0), MATCH), 0)


@dataclass(frozen=True)
class Partition:
    saved: Saved
    slots: Array
    """Where its stories are among all the saved ones."""
    documents: Documents
    rules: Rules

    def search(self) -> Array:
        matches = np.zeros((len(self.documents.times), 1 if self.rules.is_okapi else HINTS_PER_PARTITION), MATCH)
        index = Index.of(self.saved, self.rules)
        _search_all(self.saved, index, self.documents, self.rules, Scratch.of(self.saved), matches)
        matches["slot"] = self.slots[matches["slot"]]
        return matches


@inner
def cited_story(
    saved: Saved, index: Index, post: Post, rules: Rules, hints: Hints, row: int, scratch: Scratch
) -> tuple[int, float]:
    """The best story's slot and score, whether or not that reaches the threshold."""
    matches, since = hints.matches[row], hints.since
    while True:
        if rules.is_okapi:
            slot, score = first_match(saved, index, post, rules, since, scratch.lookup, scratch.numbers)
            slot, score, is_settled = _with_okapi_hints(saved, matches, rules.threshold, slot, score)
        else:
            _clear(scratch.best)
            shortlist(saved, index, post, rules, since, scratch.numbers, scratch.best)
            is_settled = _with_centroid_hints(saved, matches, scratch.best)
            slot, score = best_of(scratch.best, saved, post, scratch.lookup)
        if is_settled:
            return slot, score
        matches, since = matches[:0], 0


@inner
def _with_okapi_hints(
    saved: Saved, matches: Array, threshold: float, slot: int, score: float
) -> tuple[int, float, bool]:
    for partition in range(len(matches)):
        hint = matches[partition, 0]
        if hint["stamp"] == FREE:
            continue
        if saved.stories[hint["slot"]]["stamp"] != hint["stamp"]:
            return slot, score, False
        stamp = FREE if slot == FREE else saved.stories[slot]["stamp"]
        if (min(hint["score"], threshold), hint["stamp"]) > (min(score, threshold), stamp):
            slot, score = hint["slot"], hint["score"]
    return slot, score, True


@inner
def _with_centroid_hints(saved: Saved, matches: Array, best: Array) -> bool:
    """False if a story that a partition had no room to mention might belong in `best`."""
    unmentioned = 0.0
    for partition in range(len(matches)):
        for at in range(matches.shape[1]):
            hint = matches[partition, at]
            if hint["stamp"] != FREE and saved.stories[hint["slot"]]["stamp"] == hint["stamp"]:
                offer(best, hint["slot"], hint["stamp"], hint["score"])
        unmentioned = max(unmentioned, matches[partition, -1]["score"])
    return bool(unmentioned == 0 or best[-1]["score"] > unmentioned)


@inner
def _clear(best: Array) -> None:
    for at in range(len(best)):
        best[at]["stamp"], best[at]["score"] = FREE, 0.0


@compiled
def _search_all(
    saved: Saved, index: Index, documents: Documents, rules: Rules, scratch: Scratch, matches: Array
) -> None:
    for row in range(len(matches)):
        post = post_at(documents, row)
        _clear(matches[row])
        if rules.is_okapi:
            fill_lookup(scratch.lookup, post.entries)
            slot, score = first_match(saved, index, post, rules, 0, scratch.lookup, scratch.numbers)
            clear_lookup(scratch.lookup, post.entries)
            if slot != FREE:
                offer(matches[row], slot, saved.stories[slot]["stamp"], score)
        else:
            shortlist(saved, index, post, rules, 0, scratch.numbers, matches[row])

"""The inverted index: for each term, the stories that have it among their top terms, oldest first.

A list is contiguous and only ever appended to. A posting is dead once its story has another stamp, and is swept out
when its list runs out of room.
"""

from typing import Any, NamedTuple

import numpy as np

from groundswell.stages.stories.method.compiled import compiled, inner
from groundswell.stages.stories.method.saved import Saved
from groundswell.stages.stories.method.terms import Array

LIST = np.dtype([("start", "i4"), ("end", "i4"), ("limit", "i4")])
POSTING = np.dtype([("stamp", "i8"), ("term", "u4"), ("slot", "i4"), ("weight", "f4")])
# A list grows to twice its living postings and leaves its old place empty, so building takes up to four times them.
ROOM_PER_POSTING = 6


class Index(NamedTuple):
    lists: Array
    """Terms with the same low bits share a list."""
    postings: Array
    used: Array
    """One number: how much of `postings` is taken."""
    terms_per_story: int

    @classmethod
    def of(cls, saved: Saved, terms_per_story: int) -> "Index":
        most = len(saved.stories) * terms_per_story
        lists, postings = np.zeros(1 << (most // 2).bit_length(), LIST), np.empty(most * ROOM_PER_POSTING, POSTING)
        index = cls(lists, postings, np.zeros(1, np.int64), terms_per_story)
        _add_all(index, saved, saved.live_slots())
        return index


@inner
def list_of(index: Index, term: int) -> Any:
    return index.lists[term & (len(index.lists) - 1)]


@inner
def add_story(index: Index, saved: Saved, slot: int) -> bool:
    """False if there is no room, and the index has to be built anew."""
    story = saved.stories[slot]
    for at in range(min(story["n_terms"], index.terms_per_story)):
        term = saved.terms[slot, at]
        own = list_of(index, term["term"])
        if own["end"] == own["limit"] and not _make_room(index, saved, own):
            return False
        posting = index.postings[own["end"]]
        posting["stamp"], posting["term"], posting["slot"] = story["stamp"], term["term"], slot
        posting["weight"] = term["weight"] / story["norm"]
        own["end"] += 1
    return True


@inner
def _make_room(index: Index, saved: Saved, own: Array) -> bool:
    postings, start, size = index.postings, own["start"], 0
    for at in range(start, own["end"]):
        if saved.stories[postings[at]["slot"]]["stamp"] == postings[at]["stamp"]:
            postings[start + size] = postings[at]
            size += 1
    wanted = max(2 * size, 2)
    if size + size // 4 >= own["limit"] - start:
        if index.used[0] + wanted > len(postings):
            return False
        for at in range(size):
            postings[index.used[0] + at] = postings[start + at]
        own["start"], own["limit"] = index.used[0], index.used[0] + wanted
        index.used[0] += wanted
    own["end"] = own["start"] + size
    return True


@compiled
def _add_all(index: Index, saved: Saved, slots: Array) -> None:
    for slot in slots:
        add_story(index, saved, slot)

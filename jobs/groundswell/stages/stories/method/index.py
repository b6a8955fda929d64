"""The inverted index: for each term, the stories that have it among their top terms.

A list is contiguous, and each story knows where its postings are. So a search meets no outdated posting, and a story
that is cited again mostly overwrites its weights.
"""

from typing import Any, NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.stories.method.prefetching import prefetch
from groundswell.stages.stories.method.saved import FREE, Rules, Saved
from groundswell.stages.stories.method.terms import Array

LIST = np.dtype([("term", "u4"), ("start", "i4"), ("end", "i4"), ("limit", "i4")])
PLACE = np.dtype([("term", "u4"), ("at", "i4")])
# All that a search notes of most stories: which list it was reading when it met one, and the weight there.
MARK = np.dtype([("list", "u4"), ("weight", "f4")])
USAGE = np.dtype([("n_lists", "i8"), ("n_postings", "i8"), ("n_lists_read", "i8")])
MOST_LISTS_READ = 1 << 31
# The processor foresees the rest of a list by itself.
POSTINGS_PREFETCHED = 128
# A full list moves to a place twice as large and leaves the old one empty, so building takes up to four times the room.
ROOM_PER_POSTING = 6


class Index(NamedTuple):
    lists: Array
    """A hash table by term. A cell with no `limit` is free."""
    slots: Array
    weights: Array
    """With `slots`, the postings."""
    places: Array
    n_places: Array
    """Where each story's postings are. It has room for both its old and its new top terms."""
    marks: Array
    usage: Array
    is_oldest_first: bool
    """Whether lists keep the order in which stories joined them."""

    @classmethod
    def of(cls, saved: Saved, rules: Rules) -> "Index":
        n_slots, width, live = len(saved.stories), rules.filter_terms, saved.live_slots()
        n_postings, room = int(saved.stories["n_terms"][live].clip(max=width).sum()), n_slots * width * ROOM_PER_POSTING
        index = cls(
            np.zeros(4 << max(n_postings // 2, n_slots).bit_length(), LIST),
            np.empty(room, np.uint32),
            np.empty(room, np.float32),
            np.empty((n_slots, 2 * width), PLACE),
            np.zeros(n_slots, np.int32),
            np.zeros(n_slots, MARK),
            np.zeros(1, USAGE),
            rules.is_okapi,
        )
        update_all(index, saved, live)
        return index


@inner
def list_of(index: Index, term: int) -> Any:
    """An unknown term gets a free cell, which reads as an empty list."""
    cell = term & (len(index.lists) - 1)
    while index.lists[cell]["limit"] and index.lists[cell]["term"] != term:
        cell = (cell + 1) & (len(index.lists) - 1)
    return index.lists[cell]


@inner
def prefetch_lists(index: Index, top: Array, following: Array) -> None:
    """The postings of the terms in `top`, and the cells that will tell where those of the `following` ones are."""
    for entry in top:
        own = list_of(index, entry["term"])
        size = min(own["end"] - own["start"], POSTINGS_PREFETCHED)
        prefetch(index.slots, own["start"], size)
        prefetch(index.weights, own["start"], size)
    for entry in following:
        prefetch(index.lists, entry["term"] & (len(index.lists) - 1), 1)


@inner
def update(index: Index, saved: Saved, slot: int) -> bool:
    """Makes the slot's postings those of its story, if it has one. False if the index has to be built anew."""
    story, places = saved.stories[slot], index.places[slot]
    size = 0 if story["stamp"] == FREE else min(story["n_terms"], len(places) // 2)
    for rank in range(size):
        term, old = saved.terms[slot, rank]["term"], rank
        while old < index.n_places[slot] and places[old]["term"] != term:
            old += 1
        if old == index.n_places[slot]:
            own = list_of(index, term)
            if own["end"] == own["limit"] and not _make_room(index, own):
                return False
            own["term"], index.slots[own["end"]], places[old]["at"] = term, slot, own["end"]
            own["end"] += 1
            index.n_places[slot] += 1
        at = places[old]["at"]
        places[old] = places[rank]
        places[rank]["term"], places[rank]["at"] = term, at
        index.weights[at] = saved.terms[slot, rank]["weight"] / story["norm"]
    for old in range(index.n_places[slot] - 1, size - 1, -1):
        _drop(index, list_of(index, places[old]["term"]), places[old]["at"])
    index.n_places[slot] = size
    return bool(index.usage[0]["n_lists_read"] < MOST_LISTS_READ)


@compiled
def update_all(index: Index, saved: Saved, slots: Array) -> None:
    for slot in slots:
        update(index, saved, slot)


@inner
def _drop(index: Index, own: Any, at: int) -> None:
    if index.is_oldest_first:
        for place in range(at, own["start"], -1):
            _move(index, place - 1, place)
        own["start"] += 1
    else:
        own["end"] -= 1
        _move(index, np.int64(own["end"]), np.int64(at))


@inner
def _make_room(index: Index, own: Any) -> bool:
    usage, size = index.usage[0], own["end"] - own["start"]
    start, limit = usage["n_postings"], usage["n_postings"] + max(2 * size, 2)
    usage["n_lists"] += own["limit"] == 0
    if limit > len(index.slots) or usage["n_lists"] > len(index.lists) * 3 // 4:
        return False
    for at in range(size):
        _move(index, own["start"] + at, start + at)
    own["start"], own["end"], own["limit"], usage["n_postings"] = start, start + size, limit, limit
    return True


@inner
def _move(index: Index, source: Any, target: Any) -> None:
    slot = index.slots[source]
    index.slots[target], index.weights[target] = slot, index.weights[source]
    for place in index.places[slot]:
        if place["at"] == source:
            place["at"] = target
            break

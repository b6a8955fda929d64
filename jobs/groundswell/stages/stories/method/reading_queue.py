"""The reading queue: a first-in-first-out part where stories gather citations, then one that drops the least cited."""

from typing import NamedTuple

import numpy as np

from groundswell.compiling import inner
from groundswell.stages.stories.method.terms import Array

OUTSIDE, NEW, OLD = 0, 1, 2


class ReadingQueue(NamedTuple):
    """The slots of the stories in each part. A story's `queue_part` is the record that this is built from."""

    new: Array
    """A ring."""
    old: Array
    counts: Array
    """Where the ring starts, and the number of stories in each part."""

    @classmethod
    def of(cls, stories: Array, size: int, new_share: float) -> "ReadingQueue":
        new_size = round(size * new_share)
        queue = cls(np.zeros(new_size, np.int64), np.zeros(size - new_size, np.int64), np.zeros(3, np.int64))
        for part, places in ((NEW, queue.new), (OLD, queue.old)):
            slots = np.flatnonzero(stories["queue_part"] == part)
            places[: len(slots)], queue.counts[part] = slots[np.argsort(stories["number"][slots])], len(slots)
        return queue


@inner
def enqueue(queue: ReadingQueue, stories: Array, slot: int) -> bool:
    """True if a story had to be dropped."""
    new, old, counts = queue
    stories[slot]["queue_part"] = NEW
    if counts[NEW] < len(new):
        new[(counts[0] + counts[NEW]) % len(new)] = slot
        counts[NEW] += 1
        return False
    if len(new):
        slot, new[counts[0]] = new[counts[0]], slot
        counts[0] = (counts[0] + 1) % len(new)
    stories[slot]["queue_part"] = OLD
    if counts[OLD] < len(old):
        old[counts[OLD]] = slot
        counts[OLD] += 1
        return False
    for at in range(len(old)):
        kept, other = stories[old[at]], stories[slot]
        if (kept["n_citations"], kept["number"]) < (other["n_citations"], other["number"]):
            slot, old[at] = old[at], slot
    stories[slot]["queue_part"] = OUTSIDE
    return True

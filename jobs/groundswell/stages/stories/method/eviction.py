"""Chooses the stories to forget when the memory budget is reached."""

import numpy as np

from groundswell.config.stories import Eviction
from groundswell.stages.stories.method.reading_queue import OUTSIDE
from groundswell.stages.stories.method.terms import Array

# Choosing costs a pass over all stories, so several go at once.
EVICTED_SHARE = 0.01
_ODD = np.uint64(0x9E3779B97F4A7C15)


def victims(stories: Array, policy: Eviction, post_number: int) -> Array:
    """Slots among `stories`, which are all in use. A story in the reading queue is never one."""
    slots = np.flatnonzero(stories["queue_part"] == OUTSIDE)
    worth = stories["last_cited" if policy == "least_recently_cited" else "number"][slots]
    if policy == "random":
        # A one-to-one scramble has no ties, and a replay draws the same lots.
        scrambled = (worth + post_number).astype(np.uint64) * _ODD
        worth = (scrambled ^ (scrambled >> np.uint64(32))) * _ODD
    count = min(len(slots), max(1, int(len(stories) * EVICTED_SHARE)))
    return slots[np.argpartition(worth, count - 1)[:count]]

"""Takes posts one by one: each cites a saved story or becomes one."""

from typing import NamedTuple

import numpy as np

from groundswell.stages.stories.method.centroid import absorb, crowding
from groundswell.stages.stories.method.compiled import compiled, inner
from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.index import Index, add_story
from groundswell.stages.stories.method.reading_queue import ReadingQueue, enqueue
from groundswell.stages.stories.method.saved import Rules, Saved, clear_lookup, fill_lookup
from groundswell.stages.stories.method.search import Hints, Scratch, cited_story
from groundswell.stages.stories.method.terms import Array

VERDICT = np.dtype(
    [
        ("number", "i8"),
        # The number of its story's first post. A post that was not compared has none.
        ("story", "i8"),
        ("score", "f8"),
        ("n_citations", "i8"),
        ("n_evicted", "i4"),
        ("n_unqueued", "i4"),
        ("is_hurried", "?"),
        ("is_dropped", "?"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """All that can be rebuilt from the saved stories."""

    inverted: Index
    queue: ReadingQueue
    scratch: Scratch


@compiled
def judge(
    saved: Saved, space: Workspace, free: Array, documents: Documents, rules: Rules, hints: Hints, verdicts: Array
) -> tuple[int, int, bool]:
    """Stops when the `free` slots or the index run out. Returns posts done, slots taken, and if the index holds."""
    n_taken, lookup = 0, space.scratch.lookup
    for post in range(len(verdicts)):
        if n_taken == len(free):
            return post, n_taken, True
        if documents.offsets[post] == documents.offsets[post + 1]:
            continue
        verdict = verdicts[post]
        fill_lookup(lookup, documents, post)
        slot, verdict["score"] = cited_story(saved, space.inverted, documents, post, rules, hints, space.scratch)
        if not rules.is_okapi:
            verdict["score"] /= crowding(len(saved.stories) - len(free) + n_taken)
        is_first = verdict["score"] < rules.threshold
        if is_first:
            slot = free[n_taken]
            n_taken += 1
            _start_story(saved, slot, documents, post, verdict["number"])
            verdict["n_unqueued"] = enqueue(space.queue, saved.stories, slot)
        story = saved.stories[slot]
        story["n_citations"] += not is_first
        story["last_cited"] = verdict["number"]
        verdict["story"], verdict["n_citations"] = story["number"], story["n_citations"]
        if not (is_first or rules.is_okapi):
            absorb(saved, slot, documents, post, lookup, space.scratch.flags)
        clear_lookup(lookup, documents, post)
        if is_first or not rules.is_okapi:
            story["stamp"], story["changed_at"] = verdict["number"], documents.times[post]
            if not add_story(space.inverted, saved, slot):
                return post + 1, n_taken, False
    return len(verdicts), n_taken, True


@inner
def _start_story(saved: Saved, slot: int, documents: Documents, post: int, number: int) -> None:
    story, entries = saved.stories[slot], documents.entries[documents.offsets[post] : documents.offsets[post + 1]]
    story["number"], story["n_citations"], story["n_terms"], story["norm"] = number, 0, len(entries), 1
    story["heat"] = 1
    for at in range(len(entries)):
        saved.terms[slot, at]["term"], saved.terms[slot, at]["weight"] = entries[at]["term"], entries[at]["weight"]
    for at in range(saved.vectors.shape[1]):
        saved.vectors[slot, at] = documents.vectors[post, at]

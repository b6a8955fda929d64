"""Takes posts one by one: each cites a saved story or becomes one."""

from typing import NamedTuple

import numpy as np

from groundswell.compiling import compiled, inner
from groundswell.stages.stories.method.centroid import absorb, crowding
from groundswell.stages.stories.method.documents import Documents, Post, post_at
from groundswell.stages.stories.method.index import Index, prefetch_lists, update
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
    for row in range(len(verdicts)):
        if n_taken == len(free):
            return row, n_taken, True
        post, verdict = post_at(documents, row), verdicts[row]
        if not len(post.entries):
            continue
        following = post_at(documents, min(row + 1, len(verdicts) - 1))
        prefetch_lists(space.inverted, post.entries[: rules.filter_terms], following.entries[: rules.filter_terms])
        fill_lookup(lookup, post.entries)
        slot, verdict["score"] = cited_story(saved, space.inverted, post, rules, hints, row, space.scratch)
        if not rules.is_okapi:
            verdict["score"] /= crowding(len(saved.stories) - len(free) + n_taken)
        is_first = verdict["score"] < rules.threshold
        if is_first:
            slot = free[n_taken]
            n_taken += 1
            _start_story(saved, slot, post, verdict["number"])
            verdict["n_unqueued"] = enqueue(space.queue, saved.stories, slot)
        story = saved.stories[slot]
        story["n_citations"] += not is_first
        story["last_cited"] = verdict["number"]
        verdict["story"], verdict["n_citations"] = story["number"], story["n_citations"]
        if not (is_first or rules.is_okapi):
            absorb(saved, slot, post, lookup, space.scratch.flags)
        clear_lookup(lookup, post.entries)
        if is_first or not rules.is_okapi:
            story["stamp"], story["changed_at"] = verdict["number"], post.time
            if not update(space.inverted, saved, slot):
                return row + 1, n_taken, False
    return len(verdicts), n_taken, True


@inner
def _start_story(saved: Saved, slot: int, post: Post, number: int) -> None:
    story, entries = saved.stories[slot], post.entries
    story["number"], story["n_citations"], story["n_terms"], story["norm"] = number, 0, len(entries), 1
    story["heat"] = 1
    for at in range(len(entries)):
        saved.terms[slot, at]["term"], saved.terms[slot, at]["weight"] = entries[at]["term"], entries[at]["weight"]
    for at in range(saved.vectors.shape[1]):
        saved.vectors[slot, at] = post.vector[at]

"""The search of Luo, Tang and Yu, "Resource-Adaptive Real-Time New Event Detection" (SIGMOD 2007), section 4."""

from groundswell.compiling import inner
from groundswell.stages.stories.method.documents import Post
from groundswell.stages.stories.method.index import Index, list_of
from groundswell.stages.stories.method.saved import FREE, Rules, Saved, product
from groundswell.stages.stories.method.terms import Array


@inner
def first_match(
    saved: Saved, index: Index, post: Post, rules: Rules, since: int, lookup: Array, left: Array
) -> tuple[int, float]:
    """The newest story, stamped `since` or later, that reaches the threshold; failing that, the most similar one.

    The lists of the post's top terms are merged from their ends. `left` marks the end of what is left of each.
    """
    entries = post.entries
    top = entries[: rules.filter_terms]
    for at in range(len(top)):
        left[at] = list_of(index, top[at]["term"])["end"]
    chosen, highest, slot = FREE, 0.0, _next_candidate(saved, index, top, left, FREE)
    while slot != FREE and highest < rules.threshold:
        story = saved.stories[slot]
        if story["stamp"] < since or story["changed_at"] < post.time - rules.max_age:
            break
        similarity, _ = product(saved, slot, entries, lookup)
        if similarity > highest:
            chosen, highest = slot, similarity
        slot = _next_candidate(saved, index, top, left, slot)
    return chosen, highest


@inner
def _next_candidate(saved: Saved, index: Index, top: Array, left: Array, done: int) -> int:
    slot, newest = FREE, FREE
    for at in range(len(top)):
        start = list_of(index, top[at]["term"])["start"]
        while left[at] > start and index.slots[left[at] - 1] == done:
            left[at] -= 1
        if left[at] > start and saved.stories[index.slots[left[at] - 1]]["stamp"] > newest:
            slot = index.slots[left[at] - 1]
            newest = saved.stories[slot]["stamp"]
    return slot

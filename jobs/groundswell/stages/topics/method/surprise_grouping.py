"""Gathers a window's surprising tags into topics, so that one story takes one row."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from groundswell.times import Ints

# A tag joins a topic when this share of its posts, or of the topic's, belongs to both.
SHARED = 0.15
# Everyday tags meet by chance, so a topic that one of them leads asks for more.
SHARED_WITH_EVERYDAY = 0.4
# A tag brings its other posts along only if it is peculiar to the story: this surprising, or nearly as the lead is.
PECULIAR, NEARLY = 3.0, 0.75
# A tag less surprising than this says nothing about the topic that it joins.
TELLING = 1.0
SHORTEST_STEM = 3
NO_TOPIC = 0


class Candidate(NamedTuple):
    row: int
    name: str
    """The tag without its spaces, so that a name matches its hashtag."""
    posts: Ints
    score: float
    novelty: float
    """Its surprise against its usual voices alone, which stays high while a story runs."""
    usual_share: float
    """Its usual voices over those it has now."""


@dataclass
class Group:
    lead: Candidate
    score: float
    posts: list[Ints]
    n_posts: int
    n_expected: float
    names: list[str]
    weights: dict[int, float]
    """How telling each tag is."""

    @classmethod
    def of(cls, tag: Candidate, posts: Ints) -> "Group":
        """`posts` are those of the tag's that it brings. Only they earn it a score."""
        score = tag.score * math.sqrt(len(posts) / len(tag.posts))
        weights = {tag.row: len(tag.posts) * tag.novelty}
        return cls(tag, score, [posts], len(posts), len(posts) * tag.usual_share, [tag.name], weights)

    def absorb(self, other: "Group") -> None:
        self.score = math.hypot(self.score, other.score)
        self.posts += other.posts
        self.n_posts += other.n_posts
        self.n_expected += other.n_expected
        self.names += other.names
        self.weights |= other.weights

    def is_told_by(self, tag: Candidate) -> bool:
        return tag.novelty >= min(PECULIAR, NEARLY * self.lead.novelty)


def gather(candidates: Iterable[Candidate], owner: Ints) -> list[Group]:
    """The groups of a window's candidates, which come best first. So do the groups.

    `owner` is working space: for each post, NO_TOPIC or the number of the first group to have taken it.
    """
    groups: dict[int, Group] = {}
    for next_number, tag in enumerate(candidates, 1):
        owners = owner[tag.posts]
        shared, free = np.bincount(owners, minlength=next_number).tolist(), tag.posts[owners == NO_TOPIC]
        number, *others = sorted({_by_posts(tag, groups, shared), _by_name(tag, groups)} - {NO_TOPIC}) or [next_number]
        if number == next_number:
            groups[number] = Group.of(tag, tag.posts)
            owner[free] = number
        elif groups[number].is_told_by(tag):
            groups[number].absorb(Group.of(tag, free))
            owner[free] = number
            # A tag that belongs to two groups shows that they are one story.
            for other in map(groups.pop, others):
                groups[number].absorb(other)
                owner[np.concatenate(other.posts)] = number
        elif tag.novelty >= TELLING and shared[number] > 1:
            groups[number].weights[tag.row] = shared[number] * tag.novelty
    return sorted(groups.values(), key=lambda group: -group.score)


def _by_posts(tag: Candidate, groups: dict[int, Group], shared: list[int]) -> int:
    best, best_share = NO_TOPIC, 0.0
    for number, group in groups.items():
        if count := shared[number]:
            share = count / (min(len(tag.posts), group.n_posts) if count > 1 else len(tag.posts))
            needed = SHARED if group.lead.novelty >= PECULIAR else SHARED_WITH_EVERYDAY
            if share >= needed and share > best_share:
                best, best_share = number, share
    return best


def _by_name(tag: Candidate, groups: dict[int, Group]) -> int:
    """People who write #BoulderFlood have no need to write Boulder too, so the two share few posts."""
    if tag.novelty >= PECULIAR:
        for number, group in groups.items():
            if any(_extends(tag.name, name) or _extends(name, tag.name) for name in group.names):
                return number
    return NO_TOPIC


def _extends(name: str, stem: str) -> bool:
    """Not by a number alone: game1 and game12 are different things."""
    is_within = len(stem) >= SHORTEST_STEM and (name.startswith(stem) or name.endswith(stem))
    return is_within and not name.replace(stem, "", 1).isdigit()

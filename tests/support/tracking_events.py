"""Tracks made-up posts in memory, and writes the kinds of post that are not news."""

import random

import polars as pl

from groundswell.config import load_settings
from groundswell.stages.events.method.matrix import WordMatrix
from groundswell.stages.events.method.state import State
from groundswell.stages.events.method.tracker import Tracker
from groundswell.stages.events.method.words import hashed
from groundswell.times import Grid
from support.happenings import WORDS
from support.posts import frame, post

SETTINGS = load_settings()
GRID = Grid.of(SETTINGS.topics)


def in_order(posts):
    return frame(posts).with_columns(step=GRID.step_of(pl.col("created_at"))).sort("created_at", "id")


def new_tracker(state=None):
    return Tracker(GRID, SETTINGS.events, state or State())


def tracked(posts):
    """The `kind`, `reason` and post `ids` of each event that did not merge, oldest first."""
    rows, tracker = in_order(posts), new_tracker()
    words = hashed(rows, SETTINGS.tags)
    list(tracker.follow(words))
    matrix, events = WordMatrix(words), []
    for subject in sorted([*tracker.ended, *tracker.state.subjects], key=lambda each: each.opened):
        ids = set()
        for claim in (claim for own in (subject.event_id, *subject.absorbed) for claim in tracker.claims[own]):
            fitting, _ = claim.rule.fitting(matrix, matrix.row_at(claim.first), matrix.row_at(claim.last + 1))
            ids.update(rows["id"].gather(fitting))
        reason = [rise.reason for rise in tracker.rises if rise.event_id == subject.event_id][-1]
        if subject.merged is None:
            events.append({"kind": subject.kind, "reason": reason, "ids": ids})
    return events


def wave(template, hour, count=40, n_words=6, name="wave", **fields):
    """Each post is by a new account. In `template`, {} stands for varied words and {n} for the post's number."""
    rng = random.Random(f"{name} {hour}")
    return [
        post(
            f"{name}-{hour}-{n}",
            hour + n / count,
            text=template.format(" ".join(rng.sample(WORDS, n_words)), n=n),
            **({"author": f"{name}{hour}-{n}"} | fields),
        )
        for n in range(count)
    ]

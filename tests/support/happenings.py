"""Simulated chatter with planted events, and a stream that runs the events stage on it."""

import random

from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages.registry import stage
from groundswell.times import ALL_TIME
from support.posts import post
from support.streams import Trial

WORDS = [
    f"{a}{b}{c}ing" for a in ("bl", "cr", "dr", "fl", "gr", "pl", "st", "tr") for b in "aeiou" for c in "bdgkmnprtv"
]
QUAKE = ["earthquake", "Kathmandu", "rubble", "aftershock"]
FLOOD = ["flood", "Jakarta", "levee", "evacuate"]


def chatter(hours, per_hour=30, seed=0):
    rng = random.Random(seed)
    weights = [1 / (rank + 8) for rank in range(len(WORDS))]
    return [
        post(f"c{hour}-{n}", hour + n / per_hour, text=" ".join(rng.choices(WORDS, weights, k=7)), author=f"u{n}")
        for hour in hours
        for n in range(per_hour)
    ]


def burst(words, volumes, seed=0, **fields):
    """`volumes` gives the posts in each hour. Each has the first word, and most of the others."""
    rng = random.Random(seed)
    return [
        post(
            f"{words[0]}-{words[1]}-{hour}-{n}",
            hour + n / count,
            text=" ".join([words[0], *(word for word in words[1:] if rng.random() < 0.8), *rng.sample(WORDS, 8)]),
            **({"author": f"witness{n}"} | fields),
        )
        for hour, count in volumes.items()
        for n in range(count)
    ]


class EventTrial(Trial):
    def advance(self, name="events"):
        stream = Stream.open(self.settings)
        return stage(name).advance(stream, ALL_TIME, open_engine("local", self.settings))

    def pending(self):
        return stage("events").pending(Stream.open(self.settings), ALL_TIME)

    def track(self, start=None, end=None):
        self.run(start, end)
        self.advance()
        return self

    def events(self):
        return self.table("events").to_dicts()

    def results(self):
        return {name: self.table(name).rows() for name in ("events", "event_topics", "event_posts", "event_history")}

"""Made-up news for the stories stage, and a way to run that stage in a stream of its own."""

import random

import numpy as np
import polars as pl

from groundswell.config import load_settings
from groundswell.lake.ledger import Ledger
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages.registry import stage
from groundswell.stages.stories.method.frequencies import Frequencies
from groundswell.stages.stories.method.reference import Reference
from groundswell.stages.stories.method.terms import count_terms
from groundswell.times import Period
from support.posts import at, post
from support.streams import Trial

QUAKE = "Earthquake shakes Valparaiso harbour, tsunami sirens sound along the Chilean coast"
VOTE = "Parliament rejects pension reform after a midnight debate in Lisbon"
FIRE = "Wildfire forces Athens suburbs to evacuate as winds strengthen"
# Made-up posts are short, so their Okapi similarities are far below the published threshold.
OKAPI = {"stories.method": "okapi", "stories.okapi.threshold": 8, "stories.okapi.max_age": "20h"}


class StoryTrial(Trial):
    def stream(self, overrides=()):
        return Stream.open(load_settings(overrides=self.overrides | dict(overrides)))

    def advance(self, start=None, end=None, engine="local", overrides=()):
        """`start` and `end` are in hours."""
        stream = self.stream(overrides)
        period = Period(*(None if hours is None else at(hours) for hours in (start, end)))
        return stage("stories").advance(stream, period, open_engine(engine, stream.settings))

    def pending(self):
        return stage("stories").pending(self.stream(), Period())

    def ledger(self):
        return Ledger(self.lake, "stories").read()

    def published(self):
        return {name: self.table(name).rows() for name in ("stories", "source_ranks", "reading_queue")}


def word(number):
    """Its own stem, and no stop word."""
    return "z" + "".join("bcdfghklmn"[int(digit)] for digit in str(number)) + "x"


def reports(seed, n_posts=200, n_stories=40, hours=60):
    """Posts about overlapping stories of very different sizes. Some share an instant, and some have no terms."""
    rng = random.Random(seed)
    subjects = [rng.sample(range(30, 30 + 25 * n_stories), 8) for _ in range(n_stories)]
    posts = []
    for number in range(n_posts):
        subject = subjects[int(n_stories * rng.random() ** 2)]
        words = rng.choices(subject, k=rng.randint(4, 14)) + rng.choices(range(30), k=rng.randint(0, 3))
        text = " ".join(map(word, words)) if rng.random() > 0.03 else "and so on"
        posts.append(post(number, rng.randrange(hours * 2) / 2, text=text, source=rng.choice(["ap", "afp", "blog"])))
    return posts


def documents_of(posts, settings):
    """The posts in order, and as the detector sees them."""
    rows = pl.DataFrame(posts).sort("created_at", "id")
    terms = count_terms(rows["text"], settings.method)
    weights = Reference.of(terms, settings.okapi_terms) if settings.has_okapi_weights else Frequencies()
    times = rows["created_at"].dt.epoch("us").to_numpy(writable=True)
    return rows, weights.weigh(terms, times, np.zeros((len(posts), 0), np.float32))


def story_settings(overrides=()):
    return load_settings(overrides=dict(overrides)).stories

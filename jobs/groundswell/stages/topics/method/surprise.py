"""The default method: a topic is many independent voices agreeing on tags that history did not lead us to expect."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from groundswell.stages.topics.method.base import Method, Reach, Scene, Topic
from groundswell.stages.topics.method.counting import apart_by_window
from groundswell.stages.topics.method.shifts import Floats, posts_in
from groundswell.stages.topics.method.surprise_evidence import surprise, weigh
from groundswell.stages.topics.method.surprise_grouping import NO_TOPIC, Candidate, gather
from groundswell.stages.topics.method.surprise_history import expect, look_back
from groundswell.text.tags.arrays import place_in_run
from groundswell.times import Ints

# No tag is expected in less than this share of posts, so that a score means the same in a stream of any size.
RAREST_SHARE = 2e-5
# With little history, any tag may be a common one: this share of its voices is expected in a stream's first window.
DOUBT = 0.2
# How far the latest windows, rather than the usual ones, set the expectation. The rest keeps a running story in sight.
RECENCY = 2 / 3
# What a tag is worth when its posts agree on nothing else, as in a hashtag game.
BARE_TAG = 0.2
# Past this, more shared words only mean a longer headline.
FULL_AGREEMENT = 2.0
# Copies lower a score, but only this far, or anyone could bury a story by repeating it.
LEAST_ORIGINALITY = 0.5
LONGEST_PLAIN_WORD, LEAST_PLAINNESS = 12, 0.3
CANDIDATES_PER_TOPIC, FEWEST_CANDIDATES = 5, 100


def find_topics(scene: Scene) -> Iterator[Topic]:
    scene = _with_lulls_as_crowds(scene)
    tags, settings = scene.incidence.tags, scene.settings
    window, n, voices = (tags[name].to_numpy() for name in ("window", "n", "voices"))
    floor = RAREST_SHARE * posts_in(window, scene.windows)
    counted = np.flatnonzero((voices > 1) & (voices > 2 * floor))
    if not len(counted):
        return
    history = expect(scene, tags.select("window", "key")[counted])
    # An infinite expectation leaves the other tags with no surprise.
    usual, recent, inexperience = np.full(tags.height, np.inf), np.zeros(tags.height), np.zeros(tags.height)
    usual[counted], recent[counted], inexperience[counted] = history.usual, history.recent, history.inexperience
    settled = np.maximum(usual, floor) + DOUBT * inexperience**2 * voices
    expected = settled ** (1 - RECENCY) * np.maximum(settled, recent) ** RECENCY

    originality = np.maximum(voices / n, LEAST_ORIGINALITY)
    promise = _strength(voices, expected) * originality * (voices >= settings.min_count)
    leads = _best_of_each(window, promise, max(CANDIDATES_PER_TOPIC * settings.top, FEWEST_CANDIDATES))
    if not len(leads):
        return
    carriers = apart_by_window(scene.incidence.carriers_of(leads), window[leads], settings.span)
    evidence = weigh(scene, carriers, leads, expected)
    agreement = BARE_TAG + np.minimum(evidence.agreement, FULL_AGREEMENT)
    score = _strength(evidence.independent, expected[leads]) * np.sqrt(agreement) * originality[leads]
    score *= _plainness(tags["tag"].gather(leads))

    ranked = _best_of_each(window[leads], score, len(leads))
    rows = leads[ranked]
    candidates = map(
        Candidate,
        rows.tolist(),
        tags["tag"].gather(rows).str.replace_all(" ", "", literal=True),
        (carriers.indices[carriers.indptr[lead] : carriers.indptr[lead + 1]] for lead in ranked),
        score[ranked].tolist(),
        surprise(voices[rows], settled[rows]).tolist(),
        (usual[rows] / voices[rows]).tolist(),
    )
    owner, n_posts = np.full(carriers.shape[1], NO_TOPIC, np.int16), scene.incidence.n_posts
    for number, own in groupby(candidates, lambda tag: int(window[tag.row])):
        for group in gather(own, owner)[: settings.top]:
            telling = sorted(group.weights, key=group.weights.__getitem__, reverse=True)
            posts = (np.unique(np.concatenate(group.posts)) if group.posts[1:] else group.lead.posts) % n_posts
            has_history = inexperience[group.lead.row] < 1
            yield Topic(number, round(group.score, 6), telling, posts, group.n_expected if has_history else None)


def _with_lulls_as_crowds(scene: Scene) -> Scene:
    """A window with few authors in a stream that has had many is a lull, in which one account is still one voice."""
    tags = scene.incidence.tags
    if tags["has_crowd"].all():
        return scene
    crowds = scene.tag_history.filter("has_crowd").select("window").unique().sort("window").collect()["window"]
    window = tags["window"].to_numpy()
    first, end = np.searchsorted(crowds, [window - look_back(scene.settings), window + 1])
    tags = tags.with_columns(voices=np.where(end > first, tags["crowd_voices"], tags["voices"]))
    return replace(scene, incidence=replace(scene.incidence, tags=tags))


def _strength(voices: Floats | Ints, expected: Floats) -> Floats:
    return surprise(voices, expected) * np.sqrt(np.log(voices))


def _plainness(tags: pl.Series) -> Floats:
    """Low for a sentence run into one word. That is a prompt or a slogan, whereas news has shorter names too."""
    letters = (tags.str.len_chars() * tags.str.contains("^[a-z0-9]+$")).to_numpy()
    plainness: Floats = (LONGEST_PLAIN_WORD / letters.clip(LONGEST_PLAIN_WORD)) ** 2
    return plainness.clip(LEAST_PLAINNESS)


def _best_of_each(group: Ints, merit: Floats, limit: int) -> Ints:
    """The places of each group's `limit` highest positive merits, by group and best first. Ties keep their order."""
    places = np.flatnonzero(merit > 0)
    places = places[np.lexsort((-merit[places], group[places]))]
    return places[place_in_run(group[places]) < limit]


SURPRISE = Method(find_topics, lambda settings: Reach(tags=look_back(settings)), needs_voices=True)

"""The detector in memory: resuming, partitions, budgets and the reading queue."""

import itertools
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.stages.stories.method import centroid
from groundswell.stages.stories.method import detector as detector_module
from groundswell.stages.stories.method.detector import Detector
from groundswell.stages.stories.method.documents import post_at
from groundswell.stages.stories.method.overload import Pace
from groundswell.stages.stories.method.saved import Rules
from groundswell.stages.stories.method.search import Partition
from groundswell.stages.stories.method.terms import count_terms
from support.posts import post
from support.stories import OKAPI, documents_of, reports, story_settings, word

SMALL_QUEUE = {"stories.queue_size": 4, "stories.queue_new_share": 0.5}
choices = st.builds(
    lambda method, budget, eviction: method | SMALL_QUEUE | {"stories.max_saved": budget, "stories.eviction": eviction},
    st.sampled_from([{}, OKAPI]),
    st.sampled_from([None, 8, 30]),
    st.sampled_from(["least_recently_cited", "oldest", "random"]),
)


def about(subjects):
    """A post a minute for each subject. Two subjects share no word."""
    texts = [" ".join(word(10 * subject + n) for n in range(6)) for subject in subjects]
    return [post(number, number / 60, text=text) for number, text in enumerate(texts)]


def detect(posts, overrides=()):
    chosen = story_settings(overrides)
    detector = Detector(chosen)
    return detector, detector.detect(documents_of(posts, chosen)[1])


@settings(max_examples=30)
@given(st.integers(0, 999), choices, st.lists(st.integers(0, 400), max_size=4), st.integers(1, 3), st.integers(5, 90))
def test_resuming_and_partitioning_change_nothing(seed, overrides, cuts, partitions, block):
    chosen = story_settings(overrides)
    _, documents = documents_of(reports(seed, n_posts=400, n_stories=150), chosen)
    whole = Detector(chosen).detect(documents)

    chosen = chosen.model_copy(update={"partitions": partitions})
    detector, parts = Detector(chosen), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detector_module, "POSTS_PER_BLOCK", block)
        patch.setattr(detector_module, "FIRST_SLOTS", 4)
        for start, end in itertools.pairwise([0, *sorted(cuts), 400]):
            parts.append(detector.detect(documents.part(start, end)))
            detector = Detector(chosen, detector.saved.take(detector.saved.live_slots()), detector.n_posts)
    assert np.concatenate(parts).tolist() == whole.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_the_search_passes_over_no_story_that_belongs_among_the_best(seed):
    chosen = story_settings()
    _, documents = documents_of(reports(seed, n_posts=600, n_stories=300), chosen)
    detector, later = Detector(chosen), documents.part(570, 600)
    detector.detect(documents.part(0, 570))
    saved = detector.saved.take(detector.saved.live_slots())
    slots, top = np.arange(len(saved.stories)), saved.terms[:, : centroid.FILTER_TERMS]
    for row, matches in enumerate(Partition(saved, slots, later, detector.rules).search()):
        own = post_at(later, row)
        entries = own.entries[: centroid.FILTER_TERMS]
        weights = ((top["term"][..., None] == entries["term"]) * top["weight"][..., None]).sum(axis=1)
        shared = weights * entries["query"] / saved.stories["norm"][:, None]
        found = np.flatnonzero(shared.any(axis=1))
        scores = [centroid._score(saved, slot, own, shared[slot].sum(), shared[slot].max()) for slot in found]
        assert matches["score"][: len(found)] == pytest.approx(sorted(scores, reverse=True)[: len(matches)], 1e-4)


@given(st.integers(0, 999), st.integers(1, 199))
def test_the_default_sees_only_earlier_posts(seed, cut):
    posts = sorted(reports(seed), key=lambda each: (each["created_at"], each["id"]))
    assert detect(posts[:cut])[1].tolist() == detect(posts)[1][:cut].tolist()


def test_the_default_forgets_by_budget_and_not_by_age():
    first, again = about([1, 1])
    assert detect([first, post(2, 24 * 900, text=again["text"])])[1]["story"].tolist() == [0, 0]


@pytest.mark.parametrize(("eviction", "is_remembered"), [("least_recently_cited", True), ("oldest", False)])
def test_eviction_policies(eviction, is_remembered):
    overrides = {"stories.max_saved": 5, "stories.queue_size": 1, "stories.eviction": eviction}
    detector, verdicts = detect(about([1, 2, 3, 1, 4, 5, 6, 1]), overrides)
    assert (verdicts["story"][-1] == 0) == is_remembered
    assert len(detector.saved.stories) == 5
    assert verdicts["n_evicted"].sum() == (verdicts["story"] == verdicts["number"]).sum() - len(
        detector.saved.live_slots()
    )


@pytest.mark.parametrize("eviction", ["least_recently_cited", "oldest", "random"])
def test_a_queued_story_is_never_evicted(eviction):
    overrides = SMALL_QUEUE | {"stories.max_saved": 6, "stories.eviction": eviction}
    assert detect(about([1, 1, *range(2, 60), 1]), overrides)[1]["story"][-1] == 0


@given(st.lists(st.integers(1, 25), min_size=1, max_size=80), st.integers(1, 8), st.sampled_from([0, 0.5, 0.9, 1]))
def test_the_queue_has_a_first_in_first_out_part_and_one_that_drops_the_least_cited(subjects, size, share):
    detector, verdicts = detect(about(subjects), {"stories.queue_size": size, "stories.queue_new_share": share})
    new, old, citations = [], [], Counter()
    for number, story in verdicts[["number", "story"]].tolist():
        citations[story] += 1
        if number == story:
            new.append(story)
            if len(new) > round(size * share):
                old.append(new.pop(0))
            if len(new) + len(old) > size or len(old) > size - round(size * share):
                old.remove(min(old, key=lambda each: (citations[each], each)))
    stories = detector.saved.stories
    assert [sorted(stories["number"][stories["queue_part"] == part]) for part in (1, 2)] == [new, sorted(old)]


def test_a_backlog_lowers_settings_in_turn_and_its_end_restores_them():
    pace, rules = Pace("all"), Rules(1_000, 100.0, 20, True)
    pace.record(20, 115, 1)
    assert pace.lowered(rules, 5_000) == (950, 100, 20, True)
    pace.record(20, 20, 1)
    pace.record(20, 20, 1)
    assert pace.lowered(rules, 5_000) == (950, 95, 19, True)
    pace.record(20, 0, 1)
    assert pace.lowered(rules, 400) == (380, 95, 19, True)
    for _ in range(4):
        pace.record(20, 0, 1)
    assert pace.lowered(rules, 400) == rules


def test_time_in_hand_covers_a_pause():
    pace = Pace("drop")
    pace.record(1_000, 1, 1)
    pace.record(20, 500, 1)
    assert pace.shed(1_000) == 0


@pytest.mark.parametrize("policy", ["age", "threshold", "terms", "all", "drop"])
def test_an_overloaded_detector_keeps_its_budget(policy):
    chosen = story_settings({"stories.overload": policy})
    _, documents = documents_of(reports(3, n_posts=10_000), chosen)
    detector, clock = Detector(chosen), itertools.count()
    # Each check of 20 posts takes a second, and is allowed half of one.
    detector.pace = Pace(policy, clock.__next__)
    verdicts = detector.detect(documents, np.full(10_000, 0.025))
    assert verdicts["is_hurried"].any() == (policy != "drop")
    assert (verdicts["story"][verdicts["is_dropped"]] == -1).all()
    assert verdicts["is_dropped"].sum() > (3_000 if policy == "all" else 4_800)


def test_hashtags_count_as_their_words_and_links_as_nothing():
    terms = count_terms(pl.Series(["#HighParkFire http://t.co/x @someone the Fires", "地震発生", ""]), "centroid")
    assert terms.words.gather(terms.entries["word"]).to_list() == [
        *("highparkfire", "high", "park", "fire"),
        *("地震", "震発", "発生"),
    ]
    assert terms.offsets.tolist() == [0, 4, 7, 7]

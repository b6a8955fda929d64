from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.lake.packing import pack, unpack
from groundswell.stages.events.method.state import State
from groundswell.stages.events.method.words import hashed
from support.happenings import FLOOD, QUAKE, burst, chatter
from support.tracking_events import SETTINGS, in_order, new_tracker, tracked, wave


def ids(posts):
    return {each["id"] for each in posts}


def assert_is(event, posts):
    assert event["kind"] == "news"
    assert len(event["ids"] & ids(posts)) >= max(0.8 * len(posts), 0.95 * len(event["ids"]))


def other_source(hours, per_hour):
    """It has words of its own, and they go together as in any language."""
    phrases = ["Regeringen Stockholm", "Polisen Uppsala", "Matchen Djurgården", "Börsen Volvo"]
    fields = {"count": per_hour // 4, "source": "other"}
    return [each for hour in hours for words in phrases for each in wave(f"{words} {{}}", hour, name=words, **fields)]


@pytest.mark.parametrize(("per_hour", "volumes"), [(3, dict.fromkeys(range(60, 68), 1)), (1_000, {60: 30, 61: 30})])
def test_one_event_in_a_trickle_or_a_torrent(per_hour, volumes):
    quake = burst(QUAKE, volumes)
    (event,) = tracked(chatter(range(50 if per_hour > 100 else 0, 70), per_hour) + quake)
    assert_is(event, quake)


def test_news_in_words_that_a_large_stream_has_every_hour():
    usual = [each for hour in range(8) for word in QUAKE for each in wave(f"{word} {{}}", hour, 10, name=word)]
    quake = burst(QUAKE, {6: 60, 7: 60})
    (event,) = tracked(chatter(range(8), 2_000) + usual + quake)
    assert len(event["ids"] & ids(quake)) >= 0.8 * max(len(quake), len(event["ids"]))


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_stream_has_no_event_though_its_volume_jumps(seed):
    assert tracked(chatter(range(70), 20, seed) + chatter(range(70, 74), 600, seed)) == []


@pytest.mark.parametrize(
    "posts",
    [
        chatter([*range(60), *range(66, 80)], 60) + other_source(range(80), 12),
        chatter(range(80), 20) + other_source(range(55, 80), 40),
    ],
    ids=["outage", "new source"],
)
def test_a_change_of_sources_is_no_event_and_hides_none(posts):
    quake = burst(QUAKE, {70: 12, 71: 12})
    (event,) = tracked(posts + quake)
    assert_is(event, quake)


def test_days_of_posts_with_no_word_have_no_event():
    assert tracked([each | {"text": "of the"} for each in chatter(range(74), 2)]) == []


def test_outlets_without_a_past_do_not_weaken_news():
    quake = burst(QUAKE, {60: 3, 61: 3})
    newcomers = [each | {"source": each["id"], "id": f"new {each['id']}"} for each in burst(QUAKE, {60: 6}, seed=1)]
    (event,) = tracked(chatter(range(64), 5) + quake + newcomers)
    assert_is(event, quake + newcomers)


def test_an_event_lasts_through_a_lull_and_a_development():
    quake = burst(QUAKE, {30: 20, 31: 20}) + burst(["Kathmandu", "Everest", "avalanche", "earthquake"], {75: 20})
    (event,) = tracked(chatter(range(80), 20) + quake)
    assert_is(event, quake)


def test_languages_that_share_a_name_share_an_event():
    wordings = (["Boston", "marathon", "explosion"], ["Бостоне", "марафон", "взрыв"], ["Bostons", "maraton", "bomb"])
    posts = [each for hour, words in enumerate(wordings, 30) for each in burst(words, {hour: 20})]
    (event,) = tracked(chatter(range(36), 20) + posts)
    assert_is(event, posts)


def test_two_events_at_once_stay_apart():
    quake, flood = burst(QUAKE, {30: 15, 31: 15}), burst(FLOOD, {31: 15, 32: 15}, seed=1)
    first, second = tracked(chatter(range(36), 40) + quake + flood)
    assert_is(first, quake)
    assert_is(second, flood)


def test_a_small_event_with_a_name_of_its_own_opens_beside_a_great_one():
    quake = burst(QUAKE, dict.fromkeys(range(30, 34), 25))
    usual = [each for hour in range(30) for each in wave("Leeds {}", hour, 1, name="usual")]
    blackout = burst(["blackout", "substation", "Leeds"], {33: 25, 34: 25}, seed=1)
    first, second = tracked(chatter(range(36), 100) + usual + quake + blackout)
    assert_is(first, quake)
    assert_is(second, blackout)


def test_a_subject_that_fills_a_stream_from_its_start():
    quake = burst(QUAKE, dict.fromkeys(range(6), 30))
    (event,) = tracked(chatter(range(6), 30) + quake)
    assert_is(event, quake)


@cache
def three_days():
    posts = chatter(range(76), 12) + burst(QUAKE, {22: 9, 23: 9, 24: 9, 60: 12}) + wave("{} #MakeAFilmEdible", 50)
    return hashed(in_order(posts), SETTINGS.tags)


def rises_in_parts(cuts):
    posts, state, rises = three_days(), None, []
    hour = pl.col("step") - posts["step"][0]
    for start, end in pairwise([0, *sorted(cuts), 76]):
        tracker = new_tracker(state and unpack(state, State))
        list(tracker.follow(posts.filter(hour >= start, hour < end)))
        state = pack(tracker.snapshot())
        rises += [(each.event_id, each.step, each.kind, each.strength, each.per_week) for each in tracker.rises]
    return rises, state


@settings(max_examples=10)
@given(st.sets(st.integers(1, 75), min_size=1, max_size=6))
def test_stopping_at_any_hour_and_going_on_from_a_checkpoint_changes_nothing(cuts):
    """The bytes are the same too, which is how a replay knows that it has converged."""
    rises, state = rises_in_parts(cuts)
    assert {kind for _, _, kind, _, _ in rises} == {"news", "game"}
    assert (rises, state) == rises_in_parts([])


def test_a_snapshot_before_a_step_is_the_state_of_the_earlier_posts():
    posts, tracker = three_days(), new_tracker()
    snapshots = {step: pack(tracker.snapshot()) for step in tracker.follow(posts)}
    for step in posts["step"][0] + np.array([1, 23, 24, 25, 48, 51, 61]):
        list((earlier := new_tracker()).follow(posts.filter(pl.col("step") < step)))
        assert snapshots[step] == pack(earlier.snapshot())

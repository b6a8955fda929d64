import pytest

from groundswell.stages.collections.openings import close_by_hand
from support.collecting import Collecting, event
from support.posts import at, post

LAGOS = "2020-01-06-lagos-flood"
EKO = "2020-01-06-eko-rain"


@pytest.fixture
def trial(tmp_path):
    posts = [post(hour, hour, text=f"lagos flood eko rain {hour}") for hour in (-1, 1, 5, 30)]
    return Collecting(tmp_path, {"collections.max_open": 2}).add(posts)


def after(trial, *events, **published):
    trial.publish_events(*events, **published).advance()
    return {row["collection"]: (row["state"], row["event_id"]) for row in trial.table("collections").to_dicts()}


def test_a_strong_event_opens_a_collection_that_closes_when_it_is_over(trial):
    weak = event("w", "light drizzle", strength=0.5)
    assert after(trial, event("a", "lagos flood", latitude=6.5, longitude=3.4), weak) == {LAGOS: ("open", "a")}
    assert trial.table("collections").select("start", "latitude", "n_posts").row(0) == (at(0), 6.5, 3)
    assert after(trial, event("a", "lagos flood", state="over")) == {LAGOS: ("closed", "a")}
    assert list(trial.members()) == ["1", "5"]


def test_a_collection_that_an_event_has_just_opened_is_not_made_again(trial):
    after(trial, event("a", "lagos flood"))
    assert trial.pending() == []


def test_the_budget_goes_to_the_strongest_and_is_freed_by_closing(trial):
    events = [event(name, f"{name} fire", strength=s) for name, s in [("oslo", 3), ("lima", 9), ("rome", 6)]]
    assert sorted(found for _, found in after(trial, *events).values()) == ["lima", "rome"]
    events[1]["state"] = "over"
    later = event("kyiv", "kyiv fire", 20, 21, strength=2.5)
    assert sorted(found for _, found in after(trial, *events, later).values()) == ["kyiv", "lima", "rome"]


def test_a_much_stronger_event_takes_the_weakest_ones_place(trial):
    events = [event("oslo", "oslo fire", strength=3), event("rome", "rome fire", strength=4)]
    after(trial, *events)
    found = after(trial, *events, event("lima", "lima fire", 2, 3, strength=7), event("kyiv", "kyiv fire", 2, 3))
    assert sorted(found.values()) == [("closed", "oslo"), ("open", "lima"), ("open", "rome")]


def test_the_name_survives_a_new_query_a_replay_and_a_merge(trial):
    after(trial, event("a", "lagos flood"))
    assert after(trial, event("a", "lagos flood rain")) == {LAGOS: ("open", "a")}
    assert after(trial, event("b", "flood lagos", onset=-1), aliases={"a": "b"}) == {LAGOS: ("open", "b")}
    merged = event("b", "flood lagos", state="over", merged_into="c", merged_at=at(2))
    assert after(trial, merged, event("c", "eko rain", onset=2)) == {LAGOS: ("open", "c")}


def test_a_replay_that_leaves_no_alias_closes_the_collection_and_opens_another(trial):
    after(trial, event("a", "lagos flood"))
    assert after(trial, event("b", "eko rain")) == {LAGOS: ("closed", "a"), EKO: ("open", "b")}


def test_the_members_are_the_events_posts_and_not_those_with_its_query(trial):
    after(trial, event("a", "lagos flood"), posts={"a": ["1", "30"]})
    assert trial.members() == {"1": "event", "30": "event"}


def test_a_collection_whose_event_vanishes_is_closed_and_kept(trial):
    after(trial, event("a", "lagos flood"))
    assert after(trial) == {LAGOS: ("closed", "a")}


def test_closing_by_hand_lasts(trial):
    after(trial, event("a", "lagos flood"))
    close_by_hand(trial.lake, LAGOS)
    assert after(trial, event("a", "lagos flood", last_seen=9)) == {LAGOS: ("closed", "a")}


def test_an_events_collection_taken_over_by_hand_is_not_opened_again(trial):
    after(trial, event("a", "lagos flood"))
    trial.open(LAGOS, "eko")
    assert after(trial, event("a", "lagos flood", state="over")) == {LAGOS: ("open", "a")}
    assert trial.table("collections")["query"].item() == "eko"


def test_names_are_transliterated(tmp_path):
    names = after(Collecting(tmp_path), event("a", "tromsø straße"), event("b", "наводнение казань"))
    assert set(names) == {"2020-01-06-tromso-strasse", "2020-01-06-navodnenie-kazan"}


def test_events_with_one_query_or_no_latin_letters_get_names_of_their_own(tmp_path):
    events = [event("a", "lagos flood"), event("b", "lagos flood", 20, 21), event("c", "地震")]
    names = list(after(Collecting(tmp_path), *events))
    assert len(names) == 3
    assert all(name.isascii() for name in names)

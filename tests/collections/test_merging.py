"""Two events that each have a collection turn out to be one."""

import pytest

from groundswell.stages.collections.openings import close_by_hand
from support.collecting import Collecting, event
from support.posts import at, post

LAGOS, EKO = "2020-01-06-lagos-flood", "2020-01-06-eko-rain"
POSTS = {"a": ["1"], "b": ["2", "5"]}


def apart(hours_later=1):
    return [event("a", "lagos flood"), event("b", "eko rain", window_start=at(hours_later))]


def merged(events, survivor="b"):
    ending = {"state": "over", "merged_into": survivor, "merged_at": at(4)}
    return [each if each["event_id"] == survivor else each | ending for each in events]


def collecting(folder):
    return Collecting(folder).add(post(hour, hour) for hour in (1, 2, 5))


def after(trial, events):
    trial.publish_events(*events, posts=POSTS).advance()
    assert trial.pending() == []
    return trial.table("collections").rows_by_key("collection", named=True, unique=True)


def states(found):
    return {name: row["state"] for name, row in found.items()}


@pytest.mark.parametrize("hours_later", [0, 1])
@pytest.mark.parametrize("survivor", "ab")
def test_the_older_collection_goes_on_and_the_other_ends_at_the_merge(tmp_path, survivor, hours_later):
    trial, events = collecting(tmp_path), apart(hours_later)
    assert states(after(trial, events)) == {LAGOS: "open", EKO: "open"}
    found = after(trial, merged(events, survivor))
    assert [(found[name]["end"], found[name]["event_id"]) for name in (LAGOS, EKO)] == [
        (None, survivor),
        (at(4), survivor),
    ]
    assert found[EKO]["query"] == "eko rain"
    members = trial.table("collection_posts")
    assert members.filter(collection=LAGOS)["id"].to_list() == ["1", "2", "5"]
    assert {"2", "5"}.intersection(members.filter(collection=EKO)["id"]) == {"2"}


@pytest.mark.parametrize("hours_later", [0, 1])
def test_a_backfill_gives_the_collections_of_hourly_runs(tmp_path, hours_later):
    hourly, events = collecting(tmp_path / "hourly"), apart(hours_later)
    after(hourly, events)
    assert after(hourly, merged(events)) == after(collecting(tmp_path / "backfill"), merged(events))


def test_an_event_that_grows_strong_only_after_the_merge_gets_no_second_collection(tmp_path):
    assert states(after(collecting(tmp_path), merged(apart(hours_later=5)))) == {LAGOS: "open"}


@pytest.mark.parametrize(("closed", "other"), [(LAGOS, EKO), (EKO, LAGOS)])
def test_when_a_curator_has_closed_one_the_other_goes_on(tmp_path, closed, other):
    trial = collecting(tmp_path)
    before = after(trial, apart())
    close_by_hand(trial.lake, closed)
    found = after(trial, merged(apart()))
    assert states(found) == {closed: "closed", other: "open"}
    assert (found[closed]["query"], found[other]["opened_at"]) == (before[closed]["query"], before[other]["opened_at"])


@pytest.mark.parametrize(("taken", "other"), [(LAGOS, EKO), (EKO, LAGOS)])
def test_when_a_curator_has_taken_one_over_the_other_ends_as_it_was(tmp_path, taken, other):
    trial = collecting(tmp_path)
    before = after(trial, apart())
    trial.open(taken, "levee")
    found = after(trial, merged(apart()))
    assert states(found) == {taken: "open", other: "closed"}
    assert (found[other]["query"], found[other]["opened_at"]) == (before[other]["query"], before[other]["opened_at"])

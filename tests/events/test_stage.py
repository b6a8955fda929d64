import random
import re
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell import Groundswell
from groundswell.config import load_settings
from groundswell.errors import GateError
from groundswell.lake.store.folder import FolderStore
from groundswell.lake.streams import Stream
from groundswell.runtime.engines.local import LocalEngine
from groundswell.stages.events import history, members, reading, tables
from groundswell.stages.events.stage import STAGE
from groundswell.stages.pipeline import Request, run
from groundswell.times import ALL_TIME
from support.collecting import quick_gates  # noqa: F401
from support.happenings import FLOOD, QUAKE, WORDS, EventTrial, burst, chatter
from support.posts import at, post
from support.tracking_events import wave

# The earthquake runs across a midnight, and the flood builds up too slowly to open in its first hour.
EVENTS = burst(QUAKE, {22: 14, 23: 30, 24: 18, 25: 8}) + burst(FLOOD, {47: 3, 48: 12, 49: 20})
POSTS = chatter([*range(10, 27), *range(44, 50)]) + EVENTS


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return EventTrial(tmp_path_factory.mktemp("whole")).add(POSTS).track()


def copy_of(trial, folder):
    shutil.copytree(trial.lake.root, folder / "lake")
    return EventTrial(folder, {"stream": trial.lake.stream})


def test_planted_events_open_once_and_read_well(whole):
    quake, flood = whole.events()
    assert (quake["onset"], quake["peak"], quake["state"]) == (at(22), at(23), "fading")
    assert (flood["peak"], flood["state"]) == (at(49), "rising")
    assert [quake["epicentre"], flood["epicentre"]] == ["Kathmandu, Nepal", "Jakarta, Indonesia"]
    assert (quake["n_posts"], quake["first_post_id"]) == (pytest.approx(70, abs=2), EVENTS[0]["id"])
    assert "kathmandu" in quake["query"]
    found = [each["id"] for each in POSTS if set(quake["query"].split()) <= set(each["text"].lower().split())]
    assert len(found) > 35
    assert all(id.startswith("earthquake") for id in [*found, *quake["post_ids"]])
    joined = whole.table("event_topics").join(whole.table("topics"), on="topic_id")
    assert joined.height == whole.table("event_topics").height >= 5
    assert whole.table("ledger").filter(stage="events")["n_topics"].sum() > 0
    assert (whole.pending(), whole.advance()) == ([], "Events: nothing to compute.")


@pytest.mark.parametrize("method", ["enblogue", "twittermonitor"])
def test_the_published_methods_find_them_too(tmp_path, method):
    events = EventTrial(tmp_path, {"topics.method": method}).add(POSTS).track().events()
    assert [event["epicentre"] for event in events] == ["Kathmandu, Nepal", "Jakarta, Indonesia"]


def test_chatter_copies_and_one_loud_account_are_no_news(tmp_path):
    copies = [post(n, 9, text="Win a gadget in our prize raffle", author=f"bot{n}") for n in range(50)]
    loud = burst(QUAKE, {7: 40, 8: 40}, author="loud")
    trial = EventTrial(tmp_path).add(chatter(range(10)) + chatter([10, 11], 2_500) + copies + loud).track()
    assert trial.table("topics").height
    assert "news" not in trial.table("events")["kind"]


@settings(max_examples=2)
@given(st.permutations([(10, 23), (23, 24), (24, 48), (48, 50)]), st.sampled_from([22, 25, 47]))
def test_any_order_of_runs_and_late_posts_gives_the_same_rows(whole, tmp_path_factory, ranges, late_hour):
    trial = EventTrial(tmp_path_factory.mktemp("parts"))
    late = [each for each in EVENTS if at(late_hour) <= each["created_at"] < at(late_hour + 1)]
    trial.add(each for each in reversed(POSTS) if each not in late)
    for start, end in ranges:
        trial.track(at(start), at(end))
    assert trial.add(late).track().results() == whole.results()


def test_hourly_runs_on_overlapping_windows_equal_one_backfill(tmp_path):
    shape = {"topics.window": "2h", "topics.step": "1h", "lake.dense": True}
    hourly, backfill = (EventTrial(tmp_path, shape).add(POSTS).track(None, at(end)) for end in (21, 25))
    ids = set()
    for hour in range(21, 25):
        ids |= {event["event_id"] for event in hourly.track(at(hour), at(hour + 1)).events()}
        # It goes on from a checkpoint: only the steps that the new window touches are tracked again.
        assert hourly.table("ledger").filter(stage="events")["run_id"].unique_counts()[-1] <= 4
    assert len(ids) == 1
    assert hourly.results() == backfill.results()


def anew(trial, folder, workers=1):
    """The rows of a run from the first window."""
    copy = copy_of(trial, folder)
    shutil.rmtree(copy.lake.folder("store", "event_checkpoints"))
    STAGE.advance(Stream.open(copy.settings), ALL_TIME, LocalEngine(workers))
    assert copy.table("ledger").filter(stage="events")["run_id"].n_unique() == 1
    return copy.results()


def test_rows_do_not_depend_on_how_the_work_is_shared_out(tmp_path, monkeypatch):
    """Three hours are sampled, and each is read in several shards. Several tasks write each day."""
    monkeypatch.setattr(reading, "SAMPLED_AN_HOUR", 60)
    posts = chatter([*range(10, 22), 25], 20) + chatter([22, 23, 24], 200) + burst(QUAKE, {22: 70, 23: 90, 24: 60})
    trial = EventTrial(tmp_path).add(posts).track()
    assert trial.table("event_posts").height > 200
    monkeypatch.setattr(reading, "POSTS_A_TASK", 100)
    monkeypatch.setattr(reading, "READ_A_TASK", 200)
    monkeypatch.setattr(members, "MEMBERS_A_TASK", 100)
    monkeypatch.setattr(history, "RISES_A_TASK", 1)
    late = burst(QUAKE[::-1], {23: 2, 25: 3})
    in_parts = trial.add(late).track().results()
    monkeypatch.undo()
    monkeypatch.setattr(reading, "SAMPLED_AN_HOUR", 60)
    assert in_parts == anew(trial, tmp_path / "anew", workers=3)


def test_a_replay_stops_early_only_if_the_rest_would_be_the_same(tmp_path, monkeypatch):
    """A late post outside the sample leaves the state as it was, but it can still join an event."""
    monkeypatch.setattr(reading, "SAMPLED_AN_HOUR", 25)
    game, rng, stopped = wave("{} #MakeAFilmEdible", 30, 25), random.Random(1), set()
    news = burst(QUAKE, {20: 40, 21: 20}) + burst(FLOOD, {116: 8, 124: 4}, seed=1)
    # The flood is going on at the first checkpoint after the late posts, and this one where the replay stops.
    news += burst(["blackout", "Leeds", "substation"], {176: 20, 196: 9, 240: 25}, seed=2)
    trial = EventTrial(tmp_path).add(chatter(range(0, 260, 8), 12) + chatter([20, 30], 30, 1) + game + news).track()
    for number in range(3):
        words, hour = rng.choice([QUAKE, WORDS[:4]]), rng.choice([20, 30])
        trial.add([post(f"late{number}", hour + 0.5, text=" ".join(words))]).run()
        stopped.add(int(re.search(r"in (\d+) windows", trial.advance())[1]) < 220)
        assert trial.pending() == []
        assert trial.results() == anew(trial, tmp_path / str(number))
    assert stopped == {True, False}


def test_a_crash_at_any_write_converges(whole, tmp_path, monkeypatch):
    """Deleting the earthquake's first hour moves it to another slice and gives it another id."""
    before = copy_of(whole, tmp_path / "before")
    before.store.delete(pl.DataFrame([each for each in EVENTS if each["created_at"] < at(24)]))
    before.run()
    expected = EventTrial(tmp_path).add(before.store.scan().collect().to_dicts()).track().results()
    assert expected != whole.results()
    put_in_place, writes = FolderStore.put_in_place, []

    def failing(store, finished, target):
        if not {"staging", "monitoring"} & set(target.parts):
            writes.append(target)
            if len(writes) == fatal:
                raise KeyboardInterrupt
        put_in_place(store, finished, target)

    monkeypatch.setattr(FolderStore, "put_in_place", failing)
    for fatal in range(1, 30):
        trial = copy_of(before, tmp_path / str(fatal))
        writes.clear()
        try:
            trial.advance()
        except KeyboardInterrupt:
            assert trial.pending()
            trial.advance()
        else:
            break
        assert trial.results() == expected
    assert 4 < fatal < 29


def test_a_failed_gate_publishes_nothing_and_is_tried_again(whole, tmp_path, monkeypatch):
    trial = copy_of(whole, tmp_path).add(burst(FLOOD, {50: 9}))
    trial.run()
    sizes = tables._sizes
    with monkeypatch.context() as patch, pytest.raises(GateError, match="the peak lies within"):
        patch.setattr(tables, "_sizes", lambda *given: sizes(*given).with_columns(peak=at(0)))
        trial.advance()
    assert trial.results() == whole.results()
    assert [work.reason for work in trial.pending()] == ["was failed"]
    trial.advance()
    assert trial.events()[-1]["state"] == "fading"


def test_events_end_in_a_silence_that_follows_their_checkpoint(whole, tmp_path):
    trial = copy_of(whole, tmp_path).add(chatter([200])).track()
    assert trial.table("events")["state"].to_list() == ["over", "over"]
    assert trial.table("event_posts").equals(whole.table("event_posts"))


def test_new_settings_replace_every_event(whole, tmp_path):
    trial = copy_of(whole, tmp_path)
    strict = load_settings(overrides=trial.overrides | {"events.threshold": 50})
    run(Request(strict, only=["events"], replace=True), say=len)
    assert not any(trial.results().values())
    assert not list(trial.lake.folder("tables", "events").rglob("*.parquet"))


def test_a_held_window_opens_no_event_until_it_is_released(tmp_path):
    flood = burst(["embezzlement", "Nairobi", "treasurer", "indicted", "pension", "auditors"], {30: 400})
    posts = chatter(range(32)) + [each | {"author": each["id"]} for each in flood]
    trial = EventTrial(tmp_path, {"volume.max_posts": 350}).add(posts)
    assert trial.track().events() == []
    Groundswell(settings=trial.overrides).release(at(30), reason="It is news")
    assert [event["onset"] for event in trial.track().events()] == [at(30)]


def test_a_slow_story_is_an_event_though_no_hour_has_a_topic(tmp_path):
    words = ["embezzlement", "Nairobi", "treasurer", "indicted", "pension", "auditors", "fraud", "ledgers"]
    slow = [each | {"author": each["id"]} for each in burst(words, dict.fromkeys(range(30, 38), 1))]
    trial = EventTrial(tmp_path).add(chatter(range(38), 10) + slow).track()
    (event,) = trial.events()
    assert (event["onset"], event["n_posts"], event["epicentre"]) == (at(30), 8, "Nairobi, Kenya")
    assert set(event["label"].split()) <= set(words)
    assert trial.table("event_topics").is_empty()


def test_an_id_outlasts_a_late_post_and_else_leads_to_the_new_one(whole, tmp_path):
    trial, old_id = copy_of(whole, tmp_path), whole.events()[0]["event_id"]
    assert trial.add(burst(QUAKE[::-1], {23: 1})).track().events()[0]["event_id"] == old_id
    (new_id,) = {event["event_id"] for event in trial.add(burst(QUAKE[::-1], {19: 30})).track().events()[:1]} - {old_id}
    assert trial.table("event_aliases").rows() == [(old_id, new_id)]
    # No post tells of the old id, so this tests the spare copy.
    (trial.lake.folder("tables", "event_aliases") / "event_aliases.parquet").write_bytes(b"")
    assert trial.track().table("event_aliases").rows() == [(old_id, new_id)]


@pytest.mark.parametrize("stray_hour", [-438_400, -9_000, 700_000])
def test_a_post_from_a_wrong_clock_changes_no_event(whole, tmp_path, stray_hour):
    trial = EventTrial(tmp_path).add([*POSTS, post("stray", stray_hour, text=" ".join(QUAKE))]).track()
    facts = ["event_id", "label", "query", "strength", "per_week", "onset", "peak", "n_posts", "first_post_id", "state"]
    assert trial.table("events")[facts].rows() == whole.table("events")[facts].rows()

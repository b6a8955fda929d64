"""The stage on a lake: replays, crashes, deletions, the gate and the ledger."""

import random
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.errors import GateError, SettingsError
from groundswell.lake.ledger import Ledger
from groundswell.runtime import publishing
from groundswell.stages.pipeline import Request, run
from groundswell.stages.stories import compute, rows, tasks, waves
from groundswell.stages.stories.checkpoints import State, worth_keeping
from groundswell.stages.stories.method import overload
from groundswell.stages.stories.method.terms import count_terms
from support.collecting import quick_gates  # noqa: F401
from support.posts import at, frame, post
from support.stories import FIRE, OKAPI, QUAKE, VOTE, StoryTrial, reports

TIGHT = {"stories.max_saved": 12, "stories.queue_size": 4, "stories.queue_new_share": 0.5}


def backfilled(folder, posts, overrides=()):
    trial = StoryTrial(folder, overrides).add(posts)
    trial.advance()
    return trial


def test_every_ambient_post_gets_a_row(tmp_path):
    posts = [
        post("b", 0, text=QUAKE, source="afp"),
        post("a", 0, title=QUAKE, text=None, source="ap"),
        post("c", 30, text=None, tags=["pension", "lisbon"]),
        post("d", 31, text="http://example.org/ and so on"),
        post("e", 32, text=FIRE, via="search"),
    ]
    trial = backfilled(tmp_path, posts)
    table = trial.table("stories")
    assert table.select("id", "is_first", "cites", "cites_source", "n_citations", "skipped").rows() == [
        ("a", True, None, None, 0, None),
        ("b", False, "a", "ap", 1, None),
        ("c", True, None, None, 0, None),
        ("d", False, None, None, 0, "no_terms"),
    ]
    assert table["story_id"].rle_id().to_list() == [0, 0, 1, 2]
    assert ((table["novelty"] > 0.5) == table["is_first"]).all()
    assert trial.ledger().select(pl.col("n_dropped", "n_hurried", "n_evicted").sum()).row(0) == (0, 0, 0)
    assert (trial.pending(), trial.advance()) == ([], "Stories: nothing to compute.")


@settings(max_examples=4)
@given(seed=st.integers(0, 999), overrides=st.sampled_from([TIGHT, OKAPI | TIGHT, {"lake.dense": True}]))
def test_hourly_runs_and_replays_give_a_backfills_rows(tmp_path, seed, overrides):
    rng, posts = random.Random(seed), reports(seed, hours=30)
    late, edited, deleted = posts[:3], posts[3:5], reports(seed + 1, 203, hours=30)[200:]
    trial = StoryTrial(tmp_path, overrides).add([*posts[5:], *deleted, *(each | {"text": FIRE} for each in edited)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compute, "POSTS_PER_RUN", 40)
        for hour in rng.sample(range(30), 3):
            trial.advance(hour, hour + 1)
        trial.add(late + edited).advance()
        trial.store.delete(frame(deleted))
        trial.advance(overrides={"stories.partitions": 2})
    assert trial.published() == backfilled(tmp_path, posts, overrides).published()


@pytest.mark.parametrize("overrides", [TIGHT | {"engine.workers": 3}, OKAPI | {"engine.workers": 1}])
def test_windows_that_outgrow_a_wave_give_the_same_rows(tmp_path, monkeypatch, overrides):
    posts = reports(1, hours=2)
    whole = backfilled(tmp_path, posts, overrides)
    sizes, read = [], tasks.read_wave
    monkeypatch.setattr(tasks, "read_wave", lambda wave: (own := read(wave), sizes.append(own.height))[0])
    monkeypatch.setattr(waves, "POSTS_PER_WAVE", 40)
    monkeypatch.setattr(waves, "SAMPLES_PER_WAVE", 10)
    cut = StoryTrial(tmp_path, overrides).add(posts[::2]).add(posts[1::2])
    cut.advance()
    assert max(sizes) <= 50
    assert cut.published() == whole.published()
    counts = ["window_start", "n_posts", "n_first_stories", "n_evicted", "n_unqueued"]
    assert cut.ledger()[counts].equals(whole.ledger()[counts])


def test_a_post_in_the_last_window_replays_only_that_window(tmp_path):
    trial = backfilled(tmp_path, [post(1, 0, text=VOTE), post(2, 5, text=QUAKE)])
    assert trial.add([post(3, 5.5, text=QUAKE)]).advance().startswith("Stories: 2 posts, 1 of them first.")


def test_a_late_post_is_replayed_from_a_checkpoint_and_takes_over_its_story(tmp_path):
    trial = StoryTrial(tmp_path).add([post(1, 0, text=VOTE), post(2, 5, text=QUAKE)])
    trial.advance(0, 1)
    trial.advance(5, 6)
    trial.add([post(3, 4, text=QUAKE)])
    assert [(work.start, work.end, work.n_posts, work.reason) for work in trial.pending()] == [
        (at(4), at(6), 2, "posts changed")
    ]
    assert trial.advance(6, 7).startswith("Stories: 2 posts, 1 of them first.")
    assert trial.table("stories").select("id", "cites").rows() == [("1", None), ("3", None), ("2", "3")]


def test_a_deleted_posts_terms_do_not_linger(tmp_path):
    posts = [post(1, 0, text=QUAKE), post(2, 1, text=VOTE), post(3, 60, text=FIRE)]
    trial = backfilled(tmp_path, posts)
    trial.store.delete(frame(posts[:1]))
    # Beyond the lateness horizon the row goes at once, and the replay waits for a run with no range.
    trial.advance(60, 61)
    assert trial.table("stories")["id"].to_list() == ["2", "3"]
    trial.advance()
    gone = count_terms(pl.Series([QUAKE]), "centroid").entries["term"]
    states = [State.load(file, trial.settings.stories) for file in trial.lake.folder("cache", "stories").iterdir()]
    assert [np.isin(state.detector.saved.terms["term"], gone).any() for state in states] == [False, False]
    trial.store.delete(frame(posts))
    trial.advance()
    assert not any(trial.published().values())


@pytest.mark.parametrize(
    ("owner", "name", "calls"),
    [(publishing, "put_in_place", 1), (publishing, "put_in_place", 4), (Ledger, "record", 1)],
)
def test_a_run_after_a_crash_converges(tmp_path, owner, name, calls):
    posts = reports(5)
    trial = StoryTrial(tmp_path).add(posts)
    trial.advance(None, 10)
    trial.advance()
    trial.add([extra := post("late", 12, text=posts[0]["text"])])
    real, outcomes = getattr(owner, name), iter([True] * calls)

    def dying(*arguments):
        if not next(outcomes, False):
            raise KeyboardInterrupt
        real(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, dying)
        trial.advance()
    trial.advance(100, 101)
    assert trial.published() == backfilled(tmp_path, [*posts, extra]).published()


def test_the_gate_keeps_bad_rows_out(tmp_path):
    trial = backfilled(tmp_path, [post(1, text=QUAKE)])
    before, real = trial.published(), rows.story_rows
    trial.add([post(2, 1, text=VOTE)])
    with pytest.MonkeyPatch.context() as patch, pytest.raises(GateError, match="novelty"):
        patch.setattr(rows, "story_rows", lambda *arguments: real(*arguments).with_columns(novelty=2.0))
        trial.advance()
    assert trial.published() == before
    assert [work.reason for work in trial.pending()] == ["was failed"]


def test_what_is_shed_is_in_the_ledger(tmp_path, monkeypatch):
    monkeypatch.setattr(overload.Pace, "shed", lambda self, n_waiting: min(n_waiting, 5))
    trial = backfilled(tmp_path, reports(2), TIGHT | {"stories.time_budget": "1h"})
    table, ledger = trial.table("stories"), trial.ledger()
    assert ledger["n_dropped"].sum() == table.filter(skipped="overload").height == 35
    assert ledger["n_unqueued"].sum() == table["is_first"].sum() - trial.table("reading_queue").height
    assert ledger["n_evicted"].sum() >= table["is_first"].sum() - 12 > 0


def test_only_settings_that_decide_results_are_pinned(tmp_path):
    trial = backfilled(tmp_path, [post(1, text=QUAKE), post(2, 30, text=QUAKE)])
    assert trial.stream({"stories.time_budget": "1m"}).settings.stories.time_budget == timedelta(minutes=1)
    with pytest.raises(SettingsError, match=r"stories\.method"):
        trial.advance(overrides=OKAPI)
    other = StoryTrial(tmp_path, trial.overrides | OKAPI)
    run(Request(other.settings, only=["stories"], replace=True), say=len)
    assert trial.table("stories")["is_first"].to_list() == [True, True]


def test_checkpoints_stay_few_and_near():
    kept = set()
    for hour in range(2_000):
        kept = worth_keeping([*kept, hour])
    assert len(kept) <= 13
    assert all(any(1_999 - 4 * age <= each <= 1_999 - age for each in kept) for age in range(1, 500))


@pytest.mark.spark
def test_partitions_and_cut_windows_on_spark_give_the_same_rows(tmp_path):
    posts = reports(7, hours=2)
    trial = StoryTrial(tmp_path, {"stories.partitions": 2, "spark.master": "local[2]"}).add(posts)
    trial.advance(None, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(waves, "POSTS_PER_WAVE", 70)
        trial.advance(engine="spark")
    assert trial.published() == backfilled(tmp_path, posts).published()

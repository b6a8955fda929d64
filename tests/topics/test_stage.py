from dataclasses import replace
from datetime import UTC, datetime, timedelta

import duckdb
import polars as pl
import pytest
from deltalake import DeltaTable

from groundswell.errors import GateError, SettingsError
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.runtime import publishing
from groundswell.runtime.engines import LocalEngine
from groundswell.stages.topics import count_tasks, rank_tasks
from groundswell.stages.topics.compute import compute
from groundswell.stages.topics.publish import gate_staged, publish
from groundswell.stages.topics.staged import Staged
from support.posts import START, at, post
from support.streams import Trial, tagged_posts

ENBLOGUE = {"topics.method": "enblogue", "tags.kinds": "given"}


def burst(hour, n=4, tags=("flood", "river")):
    return [post(f"{hour}-{tags[0]}-{number}", hour, tags=list(tags)) for number in range(n)]


def hours_of(rows):
    return [(start - START) / timedelta(hours=1) for start in rows["window_start"]]


def test_the_ledger_tells_quiet_hours_from_those_not_computed(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0) + burst(2) + burst(5))
    trial.run(end=at(3))
    assert trial.table("ledger").select("state", "n_posts", "gate").rows() == [
        ("done", 4, "passed"),
        ("quiet", 0, "passed"),
        ("done", 4, "passed"),
    ]
    assert hours_of(trial.plan(end=at(6)).pending) == [3, 4, 5]


def test_the_current_hour_is_open_and_the_future_is_left_alone(tmp_path):
    now = datetime.now(UTC)
    trial = Trial(tmp_path, ENBLOGUE | {"topics.window": "7d", "topics.step": "1d"}).add(
        [post(1) | {"created_at": now}]
    )
    ledger = trial.run(now - timedelta(days=3), now + timedelta(days=30))
    assert ledger["state"].to_list() == ["open"] * 3


def test_a_late_post_recomputes_only_the_windows_that_look_back_on_it(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add([each for hour in range(30) for each in burst(hour)])
    trial.run()
    assert hours_of(trial.add([post("late", 10.5)]).run()) == list(range(10, 19))


def test_new_counts_and_compaction_recompute_nothing(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0)).add(burst(1))
    trial.run()
    trial.add([each | {"likes": 7} for each in burst(0)])
    DeltaTable(trial.lake.root / "store/posts").optimize.compact()
    assert trial.run().is_empty()


def test_deleting_every_post_of_a_day_removes_its_files(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0) + burst(48))
    trial.run()
    trial.store.delete(pl.DataFrame(burst(48)).select("source", "id"))
    trial.run()
    assert {path.parent.name for path in trial.lake.root.glob("tables/**/*.parquet")} == {"date=2020-01-06"}


def test_a_stray_date_does_not_fill_the_ledger(tmp_path):
    assert Trial(tmp_path, ENBLOGUE).add([post("stray", -400_000), *burst(0)]).run().height == 10


def test_adding_an_hour_tags_only_the_posts_it_needs(tmp_path, monkeypatch):
    trial = Trial(tmp_path, {"topics.method": "surprise"}).add([each for hour in range(50) for each in burst(hour)])
    trial.run()
    sizes, tag_posts = [], count_tasks.tag_posts
    monkeypatch.setattr(count_tasks, "tag_posts", lambda posts, how: sizes.append(len(posts)) or tag_posts(posts, how))
    trial.add(burst(50, n=7)).run()
    assert sizes == [7]


def test_a_planted_fault_stops_at_the_gate_and_keeps_the_previous_result(tmp_path, monkeypatch):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0))
    trial.run()
    before, measure = trial.published(), rank_tasks.measure
    trial.add(burst(0, tags=("vote", "poll")))
    with monkeypatch.context() as patch, pytest.raises(GateError, match=r"(?s)n_both is at most n_a.*tag_a=flood"):
        patch.setattr(rank_tasks, "measure", lambda *given: measure(*given).with_columns(pl.col("n_both") + 1))
        trial.run()
    assert trial.published() == before
    failed = trial.table("ledger").row(0, named=True)
    assert (failed["state"], failed["gate"]) == ("failed", "failed")
    assert (trial.lake.root / failed["gate_report"]).is_file()
    assert not list((trial.lake.root / "staging").iterdir())
    assert trial.run()["n_pairs"][0] == 2


def test_a_crash_while_publishing_leaves_the_windows_pending(tmp_path, monkeypatch):
    whole, trial = (Trial(tmp_path, ENBLOGUE).add(tagged_posts(3)) for _ in range(2))
    whole.run()
    put_in_place = publishing.put_in_place

    def put_one_and_die(*paths):
        put_in_place(*paths)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(publishing, "put_in_place", put_one_and_die)
        trial.run()
    assert set(trial.table("ledger")["state"]) == {"interrupted"}
    trial.run()
    assert trial.published() == whole.published()


def staged_now(trial, **options):
    compute(trial.plan(**options), LocalEngine(), folder := trial.lake.new_staging())
    staged = Staged.load(trial.lake, folder)
    gate_staged(staged, LocalEngine())
    return staged


def test_a_slow_run_cannot_overwrite_one_that_saw_newer_posts(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0))
    slow = staged_now(trial)
    trial.add(burst(0, n=9)).run()
    assert publish(slow, LocalEngine()).is_empty()
    assert trial.table("pairs")["n_both"].to_list() == [9]


def test_a_result_whose_posts_changed_meanwhile_stays_pending(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0))
    staged = staged_now(trial)
    trial.add(burst(0, n=9))
    publish(staged, LocalEngine())
    assert set(trial.plan().pending["reason"]) == {"posts changed"}


def test_other_settings_are_refused_and_unstated_ones_inherited(tmp_path):
    trial = Trial(tmp_path).add(burst(0))
    trial.run(overrides=ENBLOGUE)
    with pytest.raises(SettingsError, match=r"topics.min_count is 3, not 2"):
        trial.run(overrides={"topics.min_count": 2})
    assert trial.plan(overrides={"topics.window": "60m"}).stream.settings.topics.method == "enblogue"


def test_two_first_runs_cannot_mix_their_settings(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0))
    other = staged_now(trial, overrides={"topics.min_count": 2})
    trial.run()
    with pytest.raises(SettingsError, match="changed the settings"):
        publish(other, LocalEngine())


def test_replace_leaves_nothing_of_the_old_settings(tmp_path):
    daily = {"topics.window": "1d"}
    trial = Trial(tmp_path, ENBLOGUE).add(tagged_posts(4))
    trial.run(overrides={"lake.dense": True})
    trial.run(at(20), at(21), overrides=daily, replace_pin=True)
    fresh = Trial(tmp_path, ENBLOGUE | daily).add(tagged_posts(4))
    fresh.run()
    assert trial.published() == fresh.published()
    assert hours_of(trial.table("ledger")) == hours_of(fresh.table("ledger"))


def test_replace_keeps_what_it_is_not_given_and_new_seed_settings_outdate_no_topic(tmp_path):
    trial = Trial(tmp_path).add(burst(0))
    trial.run(overrides=ENBLOGUE | {"seeds.profile": "local"})
    assert "seeds.weights.likes" in trial.plan(overrides={"seeds.weights.likes": 2}).stream.conflicts
    plan = trial.plan(overrides={"seeds.method": "topical"}, replace_pin=True)
    plan.stream.save_pin()
    assert plan.pending.is_empty()
    settings = trial.plan().stream.settings
    assert (settings.topics.method, settings.seeds.method, settings.seeds.profile) == ("enblogue", "topical", None)


def test_an_experiment_publishes_under_another_name(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0) + burst(0, n=2, tags=("vote", "poll")))
    trial.run()
    trial.run(overrides={"topics.min_count": 2}, publish_as="trial")
    assert (trial.table("pairs").height, read_table(replace(trial.lake, stream="trial"), "pairs").height) == (1, 2)
    with pytest.raises(SettingsError, match="has posts of its own"):
        trial.run(publish_as=Trial(tmp_path).add(burst(0)).lake.stream)


@pytest.mark.parametrize(("dense", "n_files"), [(False, 2), (True, 3)])
def test_results_are_plain_parquet_with_one_file_a_slice(tmp_path, dense, n_files):
    trial = Trial(tmp_path, ENBLOGUE | {"lake.dense": dense}).add(burst(0) + burst(1) + burst(30))
    trial.run()
    files = f"{trial.lake.root}/tables/pairs/**/*.parquet"
    found = duckdb.sql(f"SELECT count(*), count(DISTINCT filename), min(date)::text FROM '{files}'").fetchall()
    assert found == [(3, n_files, "2020-01-06")]
    assert pl.read_parquet(files).height == 3


def test_a_silent_source_does_not_pass_for_a_quiet_hour(tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(burst(0) + burst(4))
    trial.run(end=at(5))
    StoreTable(trial.lake, "gaps").upsert(pl.DataFrame({"source": ["wire"], "start": at(0.5), "end": at(2)}))
    assert hours_of(trial.run(end=at(5))) == [0, 1]
    assert trial.table("ledger").select("state", "silent_sources").rows()[:3] == [
        ("done", ["wire"]),
        ("silent", ["wire"]),
        ("quiet", None),
    ]

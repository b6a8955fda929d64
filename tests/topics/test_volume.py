"""Volume checks and releases. Hours count from a midnight."""

import json
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from groundswell import GateError, Groundswell
from groundswell.app.cli.main import main
from groundswell.app.scheduled import topics as scheduled
from groundswell.config import load_settings
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.posts import PostStore
from groundswell.lake.seal import Seal, write_seal
from groundswell.ops.maintenance import maintain
from groundswell.ops.monitoring.alerts import raise_alerts
from groundswell.runtime.engines import LocalEngine
from groundswell.stages.topics import rank_tasks
from groundswell.stages.topics.compute import compute
from groundswell.stages.topics.publish import gate_staged, publish
from support.backfilling import compute_range
from support.collecting import quick_gates  # noqa: F401
from support.lakes import EVENT_TABLES, assert_same_tables
from support.posts import START, at, post
from support.streams import Trial

PLAIN = {"topics.method": "twittermonitor", "tags.kinds": "given"}
BOUNDED = PLAIN | {"volume.min_posts": 10, "volume.max_posts": 30}
HOUR = timedelta(hours=1)


def posts(counts, batch="first"):
    return [post(f"{batch}-{hour}-{n}", hour, tags=["flood", "river"]) for hour in counts for n in range(counts[hour])]


def api(trial):
    return Groundswell(settings=trial.overrides)


def hours(rows):
    return [(start - START) / HOUR for start in pl.DataFrame(rows)["window_start"]]


def held(trial):
    return hours(api(trial).release())


def pairs(trial):
    return dict(zip(hours(trial.table("pairs")), trial.table("pairs")["n_both"], strict=True))


def break_the_contract(patch):
    measure = rank_tasks.measure
    patch.setattr(rank_tasks, "measure", lambda *given: measure(*given).with_columns(pl.col("n_both") + 1))


@pytest.fixture
def trial(tmp_path):
    """Hour 1 is too small and hour 3 too large. Their neighbours are on the bounds."""
    return Trial(tmp_path, BOUNDED).add(posts({0: 10, 1: 4, 2: 30, 3: 50}))


def test_by_default_nothing_is_held(tmp_path):
    trial = Trial(tmp_path, PLAIN).add(posts({**dict.fromkeys(range(0, 168, 24), 20), 168: 2_000, 193: 1}))
    assert set(trial.run()["gate"]) == {"passed"}


def test_the_command_in_the_message_releases_what_a_run_held(trial, capsys):
    stated = [f"--set={key}={value}" for key, value in trial.overrides.items()]
    assert main(["run", "--only", "topics", *stated]) == 1
    said = capsys.readouterr().err
    assert "01:00 UTC has 4 posts, below the floor of 10" in said
    assert "03:00 UTC has 50 posts, above the ceiling of 30" in said
    assert pairs(trial) == {0: 10, 2: 30}
    assert trial.table("ledger")["state"].to_list() == ["done", "failed", "done", "failed"]
    report = json.loads(Path(said.partition("Report: ")[2].strip()).read_text())
    assert all(text in said for text in [*report["findings"], report["release"]])
    assert report["validation"]["statistics"]["unsuccessful_expectations"] == 2

    assert trial.run().is_empty()
    assert main(["run", "--only", "topics", *stated]) == 1
    assert main(["run", "--only", "topics", "--to", "2020-01-06T01:00", *stated]) == 0
    assert main(shlex.split(report["release"])[1:]) == 0
    assert pairs(trial) == {0: 10, 1: 4, 2: 30, 3: 50}
    released = trial.table("ledger").filter(pl.col("released_at") <= datetime.now(UTC))
    assert released.select("n_released", "release_reason", "state").rows() == [(4, "WHY", "done"), (50, "WHY", "done")]
    assert main(["run", "--only", "topics", *stated]) == 0


def test_the_previous_result_stands_until_the_posts_are_mended(trial):
    trial.run()
    trial.add(posts({0: 25, 1: 6}, "late")).run()
    assert (held(trial), pairs(trial)) == ([0, 3], {0: 10, 1: 10, 2: 30})


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.spark)])
def test_a_release_covers_its_range_and_about_the_count_that_was_seen(trial, engine):
    trial.run()
    assert hours(api(trial).release(at(2), reason="A match", engine=engine)) == [3]
    trial.add(posts({3: 5}, "late")).run()
    assert (held(trial), pairs(trial)[3]) == ([1], 55)
    trial.add(posts({3: 1}, "later")).run()
    assert (held(trial), pairs(trial)[3]) == ([1, 3], 55)


def test_a_release_does_not_cover_posts_that_came_since_the_verdict(trial):
    trial.run()
    trial.add(posts({3: 50}, "late"))
    with pytest.raises(GateError, match="has 100 posts, above the ceiling of 30; released earlier with 50"):
        Groundswell(trial.lake.root, stream=trial.lake.stream).release(at(3), reason="A match")
    assert 3 not in pairs(trial)


def test_a_run_that_began_before_a_release_does_not_undo_it(trial):
    trial.run()
    with trial.lake.staging() as folder:
        staged = compute(trial.plan(overrides={"volume.min_posts": 9}), LocalEngine(), folder)
        gate_staged(staged, LocalEngine())
        api(trial).release(end=at(2), reason="An outage")
        publish(staged, LocalEngine())
    assert held(trial) == [3]


def test_a_release_never_covers_a_contract(trial, monkeypatch):
    trial.run()
    break_the_contract(monkeypatch)
    with pytest.raises(GateError, match="n_both is at most n_a"):
        api(trial).release(at(3), reason="A match")
    with pytest.raises(SettingsError, match="never a contract's"):
        api(trial).release(at(3), reason="Please")
    assert 3 not in pairs(trial)


@pytest.mark.parametrize("given", [{"start": at(0)}, {"reason": "Why not"}, {"start": at(0), "reason": " "}])
def test_a_release_needs_a_range_and_a_reason(trial, given):
    with pytest.raises(SettingsError, match="needs a range"):
        api(trial).release(**given)


def test_new_bounds_judge_only_what_has_not_passed(trial):
    trial.run()
    tighter = {"volume.min_posts": 40, "volume.max_posts": 60}
    assert hours(trial.run(overrides=tighter)) == [1, 3]
    assert 2 in hours(trial.add(posts({0: 40}, "late")).run(overrides=tighter))
    assert held(trial) == [1]


def test_an_open_window_can_be_too_large_but_not_too_small(tmp_path):
    tomorrow = (datetime.now(UTC) - START) // HOUR + 24
    trial = Trial(tmp_path, BOUNDED).add(posts({tomorrow: 1, tomorrow + 1: 31}))
    assert trial.run()["state"].to_list() == ["open", "failed"]


def test_every_window_of_a_long_outage_is_held(tmp_path):
    trial = Trial(tmp_path, BOUNDED).add(posts({0: 10, 500: 10}))
    with pytest.raises(GateError, match="and 489 more"):
        api(trial).run(only="topics")
    assert held(trial) == list(range(1, 500))


def test_the_usual_follows_the_time_of_day_in_any_order_of_a_backfill(tmp_path):
    # Nights have 4 posts and days 40. The first days have nothing to be compared with.
    counts = {hour: 40 if hour % 24 else 4 for hour in range(0, 144, 12)} | {0: 5, 72: 40, 108: 4}
    settings = PLAIN | {"topics.window": "12h", "volume.history": 3, "volume.max_rise": 3, "volume.max_fall": 5}
    whole, split = (Trial(tmp_path, settings).add(posts(counts)) for _ in range(2))
    whole.run()
    for start, end in [(108, 144), (0, 72), (72, 108)]:
        split.run(at(start), at(end))
    assert held(split) == held(whole) == [72, 108]
    assert whole.table("ledger").filter("is_held").select("min_posts", "max_posts").rows() == [(0, 12), (8, 120)]
    assert_same_tables(whole.lake, split.lake, ["pairs", "topics"])


def test_expired_posts_still_count_towards_the_usual(tmp_path):
    settings = PLAIN | {"topics.window": "1d", "volume.history": 3, "volume.max_fall": 2, "volume.max_posts": 20}
    trial = Trial(tmp_path, settings).add(posts({0: 20, 24: 21, 48: 20}))
    trial.run()
    write_seal(trial.lake, Seal(before=at(72)))
    trial.store.expire(at(72).date())
    trial.add(posts({72: 9})).run()
    assert held(trial) == [72]


def test_new_settings_replace_all_or_nothing_and_keep_releases(trial):
    trial.run()
    other = {"overrides": {"topics.min_count": 20}, "replace_pin": True}
    with pytest.raises(GateError, match="nothing was replaced"):
        trial.run(**other)
    assert pairs(trial) == {0: 10, 2: 30}
    api(trial).release(at(0), reason="Checked")
    trial.run(**other)
    assert pairs(trial) == {2: 30, 3: 50}


def test_later_stages_go_on_and_take_in_a_release(trial, tmp_path):
    with pytest.raises(GateError):
        api(trial).run(only="events")
    before = trial.table("ledger").filter(stage="events")
    assert hours(before) == [0, 1, 2, 3]
    api(trial).release(at(0), reason="Checked")
    assert api(trial).run(only="events").messages[-1] != "Events: nothing to compute."
    unbounded = Trial(tmp_path, PLAIN).add(posts({0: 10, 1: 4, 2: 30, 3: 50}))
    api(unbounded).run(only="events")
    assert_same_tables(unbounded.lake, trial.lake, ["pairs", "topics", *EVENT_TABLES])


def test_a_dag_run_fails_for_its_own_or_newly_held_windows(trial, tmp_path, caplog):
    stated = trial.overrides | {"lake.path": "lake", "schedule.engine": "local"}
    (tmp_path / "groundswell.toml").write_text("\n".join(f"{key} = {json.dumps(stated[key])}" for key in stated))

    def finish(run_id):
        scheduled.gate_topics(run_id)
        return scheduled.publish_topics(run_id)["n_windows"]

    def run_hour(hour):
        return finish(scheduled.compute_hour(at(hour), at(hour + 1)))

    assert run_hour(0) == 1
    for _ in range(2):
        with pytest.raises(GateError, match="below the floor"):
            run_hour(1)
    caplog.clear()
    trial.add(posts({1: 1}, "late"))
    assert run_hour(2) == 1
    assert "01:00 UTC has 5 posts" in caplog.text
    trial.add(posts({0: 25}, "late"))
    with pytest.raises(GateError, match="holds 1 window"):
        run_hour(2)
    trial.add(posts({4: 20}))
    with pytest.raises(GateError, match="holds 3 windows"):
        finish(compute_range())
    assert pairs(trial) == {0: 10, 2: 30, 4: 20}
    assert not list((trial.lake.root / "staging").iterdir())


def test_every_view_of_the_stream_shows_a_held_window(trial, capsys, monkeypatch):
    lake, finding = api(trial), "2020-01-06 01:00 UTC has 4 posts, below the floor of 10"
    with pytest.raises(GateError):
        lake.run(end=at(3), only="topics")
    assert finding in raise_alerts(trial.settings, at(3))["detail"].item()
    assert raise_alerts(trial.settings, at(3.5)).is_empty()
    assert f'groundswell_held_windows{{stream="{trial.lake.stream}"}} 1.0' in lake.metrics()
    assert f'groundswell_run_success{{stage="topics",stream="{trial.lake.stream}"}} 0.0' in lake.metrics()
    assert finding in lake.report().index.with_name("health.html").read_text().partition("Latest failures")[0]
    assert lake.pending(end=at(3))["reason"][0].as_py() == "held"

    break_the_contract(monkeypatch)
    with pytest.raises(GateError):
        lake.run(only="topics")
    assert raise_alerts(trial.settings, at(4))["title"].to_list() == ["The gate stopped the topics stage"]
    assert main(["status", "--lake", str(trial.lake.root), "--stream", trial.lake.stream]) == 0
    status = capsys.readouterr().out
    assert finding in status
    assert "The gate stopped the topics stage at 2020-01-06 03:00" in status


def test_bounds_must_leave_room():
    with pytest.raises(SettingsError, match=r"at most volume\.max_posts"):
        load_settings(overrides={"volume.min_posts": 5, "volume.max_posts": 4})


def test_erasing_is_not_done_while_a_held_window_keeps_its_earlier_result(tmp_path):
    trial = Trial(tmp_path, BOUNDED).add(posts({0: 10}))
    trial.run()
    settings = load_settings(overrides=trial.overrides)
    store = PostStore(Lake.open(settings))
    store.delete(store.scan().head(1).collect().select("source", "id"))
    (error,) = maintain(settings).errors
    assert "groundswell release" in error
    assert pairs(trial) == {0: 10}
    api(trial).release(START, at(1), reason="one was deleted")
    assert (maintain(settings).errors, pairs(trial)) == ([], {0: 9})

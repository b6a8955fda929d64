import subprocess
import sys

import polars as pl
import pytest

from groundswell.app.scheduled import topics as scheduled
from groundswell.app.scheduled.events import follow_topics
from groundswell.errors import GateError
from groundswell.resources import resource_folder
from groundswell.stages import pipeline
from support.lakes import assert_same_tables, differences
from support.posts import at, post
from support.streams import Trial, tagged_posts

pytestmark = pytest.mark.airflow
ENBLOGUE = {"topics.method": "enblogue"}
ALL_SUCCEEDED = {(task, -1): "success" for task in ("compute", "gate", "publish")}


def config_for(trial, folder, *lines):
    path = folder / "settings.toml"
    path.write_text("\n".join([f'stream = "{trial.lake.stream}"', 'topics.method = "enblogue"', *lines]))
    return path


def test_the_hourly_dag_publishes_its_own_interval_and_signals_the_asset(airflow, tmp_path):
    posts = [post(n, hours, tags=["flood", "river"]) for n, hours in enumerate([4.99] * 3 + [5] * 3 + [5.99, 6] * 2)]
    trial = Trial(tmp_path).add(posts)
    # Asked for a run at 06:00, the timetable gives it the hour that has just ended.
    config = config_for(trial, tmp_path, 'schedule.engine = "local"')
    states, log = airflow.run_dag("groundswell_hourly", config, "2020-01-06T06:00:00+00:00")
    assert states == ALL_SUCCEEDED, log
    intervals = airflow.query(
        "SELECT data_interval_start, data_interval_end FROM dag_run WHERE dag_id = 'groundswell_hourly'"
    )
    assert (at(5), at(6)) in intervals
    assert trial.table("ledger").select("window_start", "n_posts").rows() == [(at(5), 5)]
    assert trial.table("pairs").select("window_start", "n_both").rows() == [(at(5), 5)]
    assert airflow.query("SELECT source_task_id FROM asset_event WHERE source_dag_id = 'groundswell_hourly'") == [
        ("publish",)
    ]
    assert not list((trial.lake.root / "staging").iterdir())


def test_wrong_settings_fail_the_dag_at_once(airflow, tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(tagged_posts(1))
    trial.run()
    states, log = airflow.run_dag("groundswell_backfill", config_for(trial, tmp_path, "topics.min_count = 9"))
    assert states["compute", -1] == "failed"
    assert "topics.min_count is 3, not 9" in log


def test_parsing_the_dags_imports_nothing_heavy(airflow):
    script = (
        "import runpy, sys; [runpy.run_path(path) for path in sys.argv[1:]];"
        "print(sorted({'pyspark', 'great_expectations', 'polars', 'deltalake'} & set(sys.modules)))"
    )
    files = sorted(resource_folder("dags").glob("groundswell_*.py"))
    parsed = subprocess.run(
        [sys.executable, "-c", script, *files], env=airflow.environment, capture_output=True, text=True
    )
    assert parsed.stdout.splitlines()[-1:] == ["[]"], parsed.stderr


@pytest.fixture
def scheduled_trial(tmp_path, monkeypatch):
    trial = Trial(tmp_path, ENBLOGUE)
    monkeypatch.setenv("GROUNDSWELL_CONFIG", str(config_for(trial, tmp_path, 'schedule.engine = "local"')))
    return trial


def run_hour(hour):
    return finish(scheduled.compute_hour(at(hour), at(hour + 1)))


def finish(run_id):
    scheduled.gate_topics(run_id)
    return scheduled.publish_topics(run_id)["n_windows"]


def test_an_hourly_run_fills_missed_hours_and_revises_late_ones(scheduled_trial, tmp_path):
    posts = tagged_posts(2)
    scheduled_trial.add(posts[:200])
    assert [run_hour(18), run_hour(19), run_hour(25)] == [1, 1, 6]
    scheduled_trial.add(posts[200:])
    run_hour(26)
    whole = Trial(tmp_path, ENBLOGUE).add(posts)
    whole.run(at(18), at(27))
    assert scheduled_trial.published() == whole.published()


def test_a_staged_file_spoilt_between_tasks_stops_at_the_gate(scheduled_trial):
    scheduled_trial.add(tagged_posts(2))
    run_id = scheduled.compute_range(None, None)
    with pytest.raises(GateError, match="has not passed the gate"):
        scheduled.publish_topics(run_id)
    (part,) = (scheduled_trial.lake.root / "staging" / run_id / "topics").iterdir()
    pl.read_ipc(part.read_bytes()).filter(pl.col("rank") != 1).write_ipc(part)
    with pytest.raises(GateError, match="ranks have no gaps"):
        scheduled.gate_topics(run_id)
    assert not (scheduled_trial.lake.root / "tables").exists()


@pytest.mark.parametrize("late_hour", [1, 2], ids=["in an hour with posts", "in an empty hour"])
def test_stories_follow_a_backfill_that_began_before_their_last_run(scheduled_trial, tmp_path, late_hour):
    hours = [1.1, 1.2, 70, 71, late_hour + 0.5, 72]
    posts = [post(n, hour, text=f"word{n} flood river rises", tags=["flood", "river"]) for n, hour in enumerate(hours)]
    whole = Trial(tmp_path, ENBLOGUE).add(posts)
    pipeline.run(pipeline.Request(whole.settings, only=["stories"]))
    scheduled_trial.add(posts[:4])
    finish(scheduled.compute_range(None, at(72)))
    follow_topics("stories")

    scheduled_trial.add(posts[4:])
    slow_backfill = scheduled.compute_hour(at(late_hour), at(late_hour + 1))
    finish(scheduled.compute_range(at(72), at(73)))
    follow_topics("stories")
    # The late post is beyond the horizon, and no topics have been published from it.
    assert "6 rows expected, 5 found" in differences(whole.lake, scheduled_trial.lake, ["stories"])["stories"]
    finish(slow_backfill)
    follow_topics("stories")
    assert_same_tables(whole.lake, scheduled_trial.lake, ["stories"])

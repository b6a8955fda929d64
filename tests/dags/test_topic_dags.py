import importlib
import json
import os
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

from groundswell.app.scheduled import nightly, running
from groundswell.app.scheduled import topics as scheduled
from groundswell.app.scheduled.backfill import PARAMETERS, Backfill
from groundswell.app.scheduled.events import follow_topics
from groundswell.config.plugins import added_stages
from groundswell.errors import GateError, SettingsError
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.query.tables import read_table
from groundswell.runtime.engines import LocalEngine
from groundswell.stages import outlines, pipeline
from groundswell.stages.collections.openings import open_by_hand
from groundswell.stages.registry import stage
from groundswell.times import Period
from support.airflow import Airflow, dag_ids
from support.backfilling import compute_range
from support.collecting import quick_gates  # noqa: F401
from support.lakes import assert_same_tables, differences
from support.posts import at, post
from support.streams import Trial, tagged_posts

pytestmark = pytest.mark.airflow
ENBLOGUE = {"topics.method": "enblogue"}
STEPS = ("compute", "gate", "publish")
ALL_SUCCEEDED = {(task, -1): "success" for task in STEPS}
PARSE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag("dags")
assert not bag.import_errors, bag.import_errors
heavy = sorted({"pyspark", "great_expectations", "polars", "deltalake", "mine"} & set(sys.modules))

from airflow.providers.openlineage.extractors.manager import ExtractorManager
from airflow.serialization.serialized_objects import DagSerialization

def on_s3(lets):
    datasets = filter(None, map(ExtractorManager.convert_to_ol_dataset, lets))
    return [f"{each.namespace}/{each.name}" for each in datasets if each.namespace.startswith("s3:")]

tasks = {}
for dag in bag.dags.values():
    DagSerialization.from_dict(DagSerialization.to_dict(dag))
    for task in dag.tasks:
        tasks[f"{dag.dag_id}.{task.task_id}"] = {
            "after": sorted(task.upstream_task_ids),
            "limits": [task.owner, task.pool, task.queue, str(task.execution_timeout)],
            "reads": on_s3(task.inlets),
            "writes": on_s3(task.outlets),
        }
print(json.dumps([heavy, tasks]))
"""


def config_for(trial, folder, *lines):
    path = folder / "settings.toml"
    path.write_text("\n".join([f'stream = "{trial.lake.stream}"', 'topics.method = "enblogue"', *lines]))
    return path


def own_airflow(airflow, tmp_path, line, **variables):
    """With a DAG folder of the user's, in which `line` is a file."""
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/ours.py").write_text(line)
    return Airflow(airflow.environment | {"AIRFLOW__CORE__DAGS_FOLDER": str(tmp_path / "dags"), **variables})


def test_the_hourly_dag_publishes_its_own_interval_and_reports_it(airflow, tmp_path):
    posts = [post(n, hours, tags=["flood", "river"]) for n, hours in enumerate([4.99] * 3 + [5] * 3 + [5.99, 6] * 2)]
    trial = Trial(tmp_path).add(posts)
    config, dag = config_for(trial, tmp_path, 'schedule.engine = "local"'), f"groundswell_{trial.lake.stream}_hourly"
    transport = {"type": "file", "log_file_path": str(tmp_path / "lineage.jsonl"), "append": True}
    line = f"from groundswell.app.airflow import add_dags; add_dags({str(config)!r})"
    ours = own_airflow(airflow, tmp_path, line, AIRFLOW__OPENLINEAGE__TRANSPORT=json.dumps(transport))
    # Asked for a run at 06:00, the timetable gives it the hour that has just ended.
    states, log = ours.run_dag(dag, None, "2020-01-06T06:00:00+00:00")
    assert states == ALL_SUCCEEDED, log
    intervals = airflow.query("SELECT data_interval_start, data_interval_end FROM dag_run WHERE dag_id = %s", dag)
    assert intervals == [(at(5), at(6))]
    assert trial.table("ledger").select("window_start", "n_posts").rows() == [(at(5), 5)]
    assert trial.table("pairs").select("window_start", "n_both").rows() == [(at(5), 5)]
    assert airflow.signals(dag) == [("publish", f"groundswell_{trial.lake.stream}_topics")]
    assert not list((trial.lake.root / "staging").iterdir())
    for told in ("5 posts: not computed", "tasks done", "pairs: 1 row passed", "n_both is at most n_a"):
        assert told in log

    events = map(json.loads, (tmp_path / "lineage.jsonl").read_text().splitlines())
    (done,) = (each for each in events if (each["job"]["name"], each["eventType"]) == (f"{dag}.publish", "COMPLETE"))
    read, written = ({(each["namespace"], each["name"]) for each in done[side]} for side in ("inputs", "outputs"))
    assert read == {("file", str(trial.lake.folder("store", "posts")))}
    assert written == {("file", str(trial.lake.folder("tables", table))) for table in stage("topics").tables}


def test_a_backfill_tries_other_settings_and_wrong_ones_fail_it_at_once(airflow, tmp_path):
    trial = Trial(tmp_path, ENBLOGUE).add(tagged_posts(1))
    trial.run()
    before, config = trial.published(), config_for(trial, tmp_path, 'schedule.engine = "local"', "topics.min_count = 9")
    states, log = airflow.run_dag("groundswell_backfill", config)
    assert states["compute", -1] == "failed"
    assert "topics.min_count is 3, not 9" in log

    asked = {"stages": ["events"], "publish_as": "tried", "set": {"topics.min_count": 4}}
    states, log = airflow.run_dag("groundswell_backfill", config, conf=asked)
    assert {task for (task, _), state in states.items() if state != "skipped"} == {*STEPS, "events"}, log
    assert set(states.values()) == {"success", "skipped"}, log
    tried = replace(trial.lake, stream="tried")
    assert read_table(tried, "pairs")["n_both"].min() == 4
    assert set(read_table(tried, "ledger")["stage"]) == {"topics", "events"}
    assert trial.published() == before
    assert airflow.signals("groundswell_backfill") == []


def test_one_line_adds_several_streams_and_an_added_stage_and_imports_nothing_heavy(airflow, tmp_path):
    (about := tmp_path / "site/mine-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[groundswell.stages]\nmine = mine\n")
    (tmp_path / "site/mine.py").write_text(
        "import polars\nclass STAGE: name, needs, tables, reads_posts = 'mine', ('profiles',), ('counts',), False"
    )
    (tmp_path / "main.toml").touch()
    (tmp_path / "news.toml").write_text(
        'stream = "news"\nlake.path = "s3://bucket/lake"\n'
        '[schedule]\npool = "spark"\nqueue = "big"\ntimeouts = {nightly = "2h"}'
    )
    line = "from groundswell.app.airflow import add_dags; add_dags('main.toml', 'news.toml', owner='archive')"
    paths = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    ours = own_airflow(airflow, tmp_path, line, PYTHONPATH=paths, AIRFLOW_HOME=str(tmp_path))
    parsed = subprocess.run([sys.executable, "-c", PARSE], env=ours.environment, capture_output=True, text=True)
    assert parsed.returncode == 0, parsed.stdout + parsed.stderr
    heavy, tasks = json.loads(parsed.stdout.splitlines()[-1])
    assert heavy == []
    of_news = [name.replace("groundswell_", "groundswell_news_") for name in dag_ids()]
    assert {name.partition(".")[0] for name in tasks} == {*dag_ids(), *of_news}
    folder = "s3://bucket/lake/tables/{}/stream=news"
    assert tasks["groundswell_news_nightly.mine"] == {
        "after": ["profiles"],
        "limits": ["archive", "spark", "big", "2:00:00"],
        "reads": sorted(map(folder.format, stage("profiles").tables)),
        "writes": [folder.format("counts")],
    }
    assert tasks["groundswell_backfill.mine"]["limits"] == ["archive", "default_pool", "default", "None"]
    assert tasks["groundswell_hourly.gate"]["limits"][-1] == "12:00:00"
    named = {place for task in tasks.values() for place in task["reads"] + task["writes"]}
    folders = {f"{contract(table).storage}/{table}" for table in table_names()} | {"ledger", "exports", "tables/counts"}
    assert {place.removeprefix("s3://bucket/lake/").removesuffix("/stream=news") for place in named} <= folders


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
    # That is for the seeds to refuse.
    config_for(scheduled_trial, tmp_path, 'schedule.engine = "local"', 'seeds.profile = "local"')
    run_hour(26)
    whole = Trial(tmp_path, ENBLOGUE).add(posts)
    whole.run(at(18), at(27))
    assert scheduled_trial.published() == whole.published()


def test_a_staged_file_spoilt_between_tasks_stops_at_the_gate(scheduled_trial):
    scheduled_trial.add(tagged_posts(2))
    run_id = compute_range()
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
    finish(compute_range(None, at(72)))
    follow_topics("stories")

    scheduled_trial.add(posts[4:])
    slow_backfill = scheduled.compute_hour(at(late_hour), at(late_hour + 1))
    finish(compute_range(at(72), at(73)))
    follow_topics("stories")
    # The late post is beyond the horizon, and no topics have been published from it.
    assert "6 rows expected, 5 found" in differences(whole.lake, scheduled_trial.lake, ["stories"])["stories"]
    finish(slow_backfill)
    follow_topics("stories")
    assert_same_tables(whole.lake, scheduled_trial.lake, ["stories"])


@pytest.fixture
def engines_of(monkeypatch):
    """Makes a call, and gives the engines that it asked to work. A local one stands in for Spark."""

    def open_recording(name, _):
        engine = LocalEngine()
        engine.is_local, engine.map = name == "local", lambda *given: used.add(name) or LocalEngine().map(*given)
        return engine

    def call(work, *arguments):
        used.clear()
        work(*arguments)
        return set(used)

    used = set()
    monkeypatch.setattr(running, "open_engine", open_recording)
    return call


@pytest.mark.parametrize(("limit", "wanted"), [(6, {"local"}), (5, {"spark"})])
def test_only_work_over_the_limit_goes_to_spark(scheduled_trial, tmp_path, engines_of, limit, wanted):
    config_for(scheduled_trial, tmp_path, f"schedule.local_up_to = {limit}")
    scheduled_trial.add([post(n, 1.5, text=f"word{n} flood river", tags=["flood", "river"]) for n in range(6)])
    assert engines_of(run_hour, 1) == {"local"} | wanted
    assert [engines_of(follow_topics, name) for name in ("stories", "events")] == [wanted] * 2


def test_only_one_task_of_a_night_uses_spark(scheduled_trial, tmp_path, engines_of):
    def tasks_on_spark(n, limit, *, is_ranked=False):
        config_for(scheduled_trial, tmp_path, f"schedule.local_up_to = {limit}")
        scheduled_trial.add([post(n, 1.5, text="The flood rises", links=[f"https://a.example/{n}"])])
        if is_ranked:
            pipeline.run(pipeline.Request(scheduled_trial.settings, Period(None, at(24)), ["seeds"]))
        chosen = []
        used = {"seeds": engines_of(lambda: chosen.append(nightly.rank_seeds(at(24))))}
        used["profiles"] = engines_of(nightly.advance, "profiles", *chosen)
        assert scheduled_trial.table("profiles")["n_links"].item() == n
        return [task for task, engines in used.items() if "spark" in engines]

    open_by_hand(scheduled_trial.lake, "flood", "flood")
    assert tasks_on_spark(1, limit=100) == []
    assert tasks_on_spark(2, limit=0) == ["seeds"]
    assert tasks_on_spark(3, limit=0, is_ranked=True) == ["profiles"]


STAGES = {"topics": outlines.Outline(), "events": outlines.Outline(runs_after=["topics"])}


def backfill(**asked):
    """Does what the DAG's tasks do."""
    run = Backfill.of(dict.fromkeys(PARAMETERS) | asked, STAGES)
    finish(run.compute_topics())
    if "events" in run.due:
        run.advance("events")


@pytest.mark.parametrize(("limit", "wanted"), [(6, {"local"}), (5, {"spark"})])
def test_a_backfill_starts_spark_only_over_the_limit_or_to_repair(scheduled_trial, tmp_path, engines_of, limit, wanted):
    config_for(scheduled_trial, tmp_path, f"schedule.local_up_to = {limit}")
    scheduled_trial.add([post(n, 1.5, text=f"word{n} flood river", tags=["flood", "river"]) for n in range(6)])
    plain, forced = (Backfill(dict.fromkeys(PARAMETERS) | {"force": own}, ["stories"], set()) for own in (False, True))
    assert [engines_of(run.advance, "stories") for run in (plain, plain, forced)] == [wanted, set(), wanted]
    (file,) = (scheduled_trial.lake.root / "tables/stories").rglob("*.parquet")
    file.write_bytes(b"spoilt")
    assert engines_of(plain.advance, "stories") == {"spark"}
    assert scheduled_trial.table("stories").height == 6


def test_a_small_change_goes_to_spark_if_much_is_read_for_it(scheduled_trial, tmp_path, engines_of):
    def engines(name, **asked):
        return engines_of(Backfill(dict.fromkeys(PARAMETERS) | asked, [name], set()).advance, name)

    def flooding(numbers, hour):
        return [post(n, hour, text="flood river", author=f"u{n}") for n in numbers]

    config_for(scheduled_trial, tmp_path, "schedule.local_up_to = 20")
    scheduled_trial.add([*flooding(range(30), 1.5), *flooding([30], 2.5), *flooding([31], 73.5)])
    open_by_hand(scheduled_trial.lake, "flood", "flood")
    engines("voices")
    scheduled_trial.add(flooding([32], 74.5))
    assert engines("stories") == {"local"}
    engines("events")
    assert [engines("collections"), engines("voices")] == [{"spark"}, {"spark"}]
    # No checkpoint lies between the busy hour and this one.
    assert engines("stories", force=True, **{"from": at(2).isoformat()}) == {"spark"}
    for name in ("stories", "events"):
        engines(name, publish_as="tried")
    assert engines("collections", publish_as="tried") == {"spark"}


def test_a_backfill_forces_only_the_stages_and_range_named_and_replaces_everything(scheduled_trial, tmp_path):
    def recomputed(**asked):
        before = set(scheduled_trial.table("ledger")["run_id"])
        backfill(**asked)
        fresh = scheduled_trial.table("ledger").filter(~pl.col("run_id").is_in(before))
        return dict(fresh.group_by("stage").len().rows())

    scheduled_trial.add(tagged_posts(2))
    everything = recomputed(stages="events")
    assert everything.keys() == {"topics", "events"}
    assert recomputed(stages="events") == {}
    hours = {"from": at(20).isoformat(), "to": at(22).isoformat()}
    assert recomputed(force=True, **hours) == {"topics": 2}
    assert recomputed(force=True, stages=["events"]).keys() == {"events"}
    config_for(scheduled_trial, tmp_path, 'schedule.engine = "local"', "topics.min_count = 4")
    assert recomputed(replace=True, **hours).items() >= everything.items()
    assert scheduled_trial.table("pairs")["n_both"].min() == 4


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        ({"publish-as": "tried", "replace": True}, "Did you mean 'publish_as'"),
        ({"publish_as": "main"}, "another stream"),
        ({"stages": "evnts"}, "Did you mean 'events'"),
        ({"set": {"topics.min_count": 4}}, "needs `publish_as`"),
        ({"set": {"lake.path": "elsewhere"}, "publish_as": "tried"}, "Cannot set 'lake.path'"),
    ],
)
def test_a_backfill_refuses_what_it_would_misread(asked, refusal):
    with pytest.raises(SettingsError, match=refusal):
        backfill(**asked)


def test_the_outlines_are_kept_until_a_file_changes_and_a_broken_stage_keeps_its_place(tmp_path, monkeypatch):
    answers = []

    def in_this_process(*_, **__):
        answers.append(outlines._answer())
        return subprocess.CompletedProcess([], 0, answers[-1].model_dump_json().encode())

    monkeypatch.setattr(subprocess, "run", in_this_process)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(added_stages(), "mine", "my_outlined_stage")
    cache = tmp_path / "kept.json"
    assert outlines.stage_outlines(cache)["mine"].tables == []
    (file := tmp_path / "my_outlined_stage.py").write_text("class STAGE: needs, tables = ('events',), ('counts',)")
    importlib.invalidate_caches()
    for _ in range(2):
        assert outlines.stage_outlines(cache)["mine"].runs_after == ["topics", "events"]
    assert len(answers) == 2
    os.utime(file, (0, 0))
    outlines.stage_outlines(cache)
    assert len(answers) == 3

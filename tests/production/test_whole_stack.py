"""One start of the whole stack, under the simulated world. benchmarks/production.py does the same for 48 hours."""

import stat
from types import SimpleNamespace
from urllib.error import HTTPError

import psutil
import pytest

from groundswell.runtime.engines import LocalEngine
from support.airflow import dag_ids, skip_without_postgres
from support.lakes import assert_same_tables, derived_rows, differences
from support.production import EVENTS, FOLLOWED, HOUR, HOURLY, rehearsal
from support.stack import ask_each, survivors

pytestmark = [pytest.mark.airflow, pytest.mark.spark]
HOURS = 3


@pytest.fixture(scope="module")
def run():
    skip_without_postgres()
    with rehearsal(pages_per_poll=45) as made:
        yield made


@pytest.fixture(scope="module")
def scheduled(run):
    run.backfill_while_crawling(HOURS, hours_per_poll=0)
    run.catch_up()
    by_dags_alone = differences(run.one_local_run("so-far"), run.lake, FOLLOWED)
    run.run_other_dags()
    return SimpleNamespace(by_dags_alone=by_dags_alone, runs=run.runs(), local=run.one_local_run("local"))


def test_every_dag_succeeds_under_the_scheduler(run, scheduled):
    assert set(scheduled.runs["dag_id"]) == set(dag_ids())
    assert set(scheduled.runs["state"]) == {"success"}
    assert set(scheduled.runs.filter(dag_id=EVENTS)["run_type"]) == {"asset_triggered"}
    assert run.scheduler.airflow.query("SELECT max_active_runs FROM dag WHERE dag_id = %s", EVENTS) == [(1,)]
    signals = run.scheduler.airflow.query("SELECT source_dag_id, source_task_id FROM asset_event")
    assert {(HOURLY, "publish"), (EVENTS, "events"), ("groundswell_nightly", "export")} <= set(signals)


def test_a_backfill_beside_a_crawl_ends_as_one_local_run(run, scheduled):
    hours = scheduled.runs.filter(run_type="backfill")["data_interval_start"]
    assert sorted(hours) == [run.world.end - ago * HOUR for ago in range(HOURS + 1, 1, -1)]
    assert run.most_backfill_runs_at_once() == HOURS
    assert run.posts_crawled_during_backfill() > 0
    assert scheduled.by_dags_alone == {}
    assert_same_tables(scheduled.local, run.run_locally(run.settings))
    tables = [*FOLLOWED, "collections", "voices", "seeds", "profiles", "export_matrix"]
    assert [name for name, rows in derived_rows(scheduled.local, tables).items() if rows.is_empty()] == []


def test_a_second_start_changes_nothing(run):
    before = run.stack.status()
    run.stack.up()
    assert run.stack.status() == before
    assert len(before["running"]) == 8


def test_the_cluster_gives_the_rows_of_a_local_run_though_a_worker_is_killed_in_a_task(run, scheduled):
    assert_same_tables(scheduled.local, run.run_on_spark("cluster", "spark-master", kills_a_worker=True))


def test_spark_connect_gives_the_rows_of_a_local_run(run, scheduled):
    assert_same_tables(scheduled.local, run.run_on_spark("connect", "spark-connect"))


class Repeating(LocalEngine):
    """Runs every task a second time. An attempt that Spark gave up may still be writing after its job has ended."""

    def __init__(self, folder):
        super().__init__(2)
        self.folder, self.overwriting = folder, set()

    def map(self, work, tasks, label):
        outcomes, before = super().map(work, tasks, label), self._files()
        super().map(work, [task for task in tasks for _ in range(2)], label)
        if any(before.get(file, written) != written for file, written in self._files().items()):
            self.overwriting.add(label)
        return outcomes

    def _files(self):
        """Their second names keep a replaced file's number from being used again."""
        files = {path: path.stat() for path in self.folder.glob("staging/**/*") if path.is_file()}
        for path, status in files.items():
            if not (kept := self.folder / f"kept-{status.st_ino}").exists():
                kept.hardlink_to(path)
        return {(path, status.st_ino): status.st_mtime_ns for path, status in files.items()}


def test_a_task_may_run_again_and_twice_at_once(run, scheduled):
    engine = Repeating(run.lake.root.with_name("repeated"))
    assert_same_tables(scheduled.local, run.run_on("repeated", engine, {"engine.task_posts": 100}))
    assert engine.overwriting == set()


def test_every_listener_is_on_loopback(run, scheduled):
    named = {int(address.rpartition(":")[2]) for address in run.stack.status()["addresses"].values()}
    assert named <= {port for _, port in run.listeners}
    assert {address for address, _ in run.listeners} == {"127.0.0.1"}


def test_secrets_are_only_in_files_that_their_owner_alone_can_read(run, scheduled):
    secrets, folder = run.stack.secrets.values(), run.stack.folder
    assert len(set(secrets)) == len(secrets) and min(map(len, secrets)) >= 40
    assert [path.name for path in folder.iterdir() if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    logs = [*folder.glob("**/*.log"), *folder.glob("spark/**/stderr")]
    texts = {path: path.read_text() for path in logs}
    texts["command lines"] = str(ask_each(run.stack.processes(), psutil.Process.cmdline))
    assert [place for place, text in texts.items() if any(secret in text for secret in secrets)] == []


def test_airflow_and_spark_connect_let_no_one_in_without_their_secret(run):
    with pytest.raises(HTTPError, match="401"):
        run.scheduler.call("POST", "/auth/token", username="admin", password="admin")
    address = run.stack.status()["addresses"]["spark-connect"]
    script = f"from pyspark.sql import SparkSession; SparkSession.builder.remote('{address}/;token=x').create().version"
    assert "UNAUTHENTICATED" in run.stack.infra("run", "python", "-c", script, check=False).stderr


def test_stopping_leaves_no_process(run):
    processes = run.stack.processes()
    run.stack.infra("down")
    assert len(processes) > 20
    assert survivors(processes) == []

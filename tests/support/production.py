"""Takes the simulated world through a whole stack. The tests run a few hours of it, and the benchmark all 48."""

import json
import re
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import polars as pl
import psutil

from groundswell.app.demo.server import serving
from groundswell.app.demo.tour import TOKEN_VARIABLE, settings_for
from groundswell.config import load_settings
from groundswell.curation.exports import export
from groundswell.lake import Lake
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.stages import pipeline
from groundswell.stages.registry import stage, stage_names
from groundswell.times import Period
from support.airflow import Scheduler, dag_ids
from support.lakes import EVENT_TABLES
from support.stack import PATIENCE_SECONDS, ask_each, family, listeners, temporary_stack, wait_for

HOUR = timedelta(hours=1)
CRAWL, HOURLY, EVENTS, BACKFILL, REPORT = (
    f"groundswell_{name}" for name in ("crawl", "hourly", "events", "backfill", "report")
)
# What the hourly and events DAGs keep up to date by themselves.
FOLLOWED = ["pairs", "topics", "stories", "source_ranks", "reading_queue", *EVENT_TABLES]
RUNS_AT_ONCE = 4
LOST_TASK = '"Reason":"(ExecutorLost|Exception)Failure"'


@contextmanager
def rehearsal(pages_per_poll):
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    with serving(end) as server, temporary_stack() as stack:
        made = Rehearsal(stack, server.world, pages_per_poll)
        stack.up(**{TOKEN_VARIABLE: "simulated-token", "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "86400"})
        made.scheduler = Scheduler(stack)
        yield made


class Rehearsal:
    def __init__(self, stack, world, pages_per_poll):
        self.stack, self.world, self.scheduler = stack, world, None
        self.listeners = set()
        """Those seen at any time, Spark's drivers and executors included."""
        self._own_settings = {
            "crawl.every": "1d",
            "crawl.max_pages": pages_per_poll,
            "crawl.recheck_pages": 0,
            "export.cutoff": f"{world.end:%H:%M}",
        }
        self.use_engine("local")

    def use_engine(self, name):
        """Each task reads the file anew."""
        values = settings_for(self.world, self.stack.config.with_name("lake")).model_dump(
            mode="json", exclude_unset=True
        )
        dotted = dict(_dotted(values)) | self._own_settings | {"schedule.engine": name, "schedule.local_up_to": 0}
        self.stack.config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in dotted.items()))

    @property
    def settings(self):
        return load_settings(self.stack.config)

    @property
    def lake(self):
        return Lake.open(self.settings)

    @property
    def period(self):
        """The world's hours, and the quiet ones around them for which the hourly DAG has run."""
        starts = [self.world.start, *Ledger(self.lake, "topics").read()["window_start"]]
        return Period(min(starts), max(starts) + HOUR)

    def backfill_while_crawling(self, hours, hours_per_poll):
        """The crawl walks back from the newest post, so it keeps changing what the backfill has computed."""
        scheduler = self.scheduler
        scheduler.unpause(CRAWL)
        scheduler.wait_until_idle()
        scheduler.unpause(HOURLY, EVENTS)
        # The last hour's run is the scheduler's own. `--to-date` is inclusive.
        first, last = self.world.end - (hours + 1) * HOUR, self.world.end - 2 * HOUR
        dates = ["--from-date", first.isoformat(), "--to-date", last.isoformat()]
        created = scheduler.airflow.cli(
            "backfill", "create", "--dag-id", HOURLY, *dates, "--max-active-runs", str(RUNS_AT_ONCE)
        )
        assert created.returncode == 0, created.stderr
        n_polls = 0
        while self._social_polls()["state"][-1] == "behind":
            self._wait_for_backfill(min(n_polls * hours_per_poll, hours))
            scheduler.trigger(CRAWL)
            wait_for(lambda: CRAWL not in scheduler.busy(), pause=1)
            n_polls += 1
        self._wait_for_backfill(hours)
        scheduler.wait_until_idle()

    def catch_up(self):
        self.scheduler.unpause(BACKFILL)
        self.scheduler.trigger(BACKFILL, {"from": self.period.start.isoformat(), "to": self.period.end.isoformat()})
        self.scheduler.wait_until_idle()
        # If the clock passed the hour, a new run would change the lake while it is being compared.
        self.scheduler.retire(HOURLY)

    def run_other_dags(self):
        """Those that their schedule does not start at once are triggered."""
        others = set(dag_ids()) - set(self.runs()["dag_id"])
        # The report goes last, or it would run again after each of the others.
        for dags in (others - {REPORT}, {REPORT}):
            self.scheduler.unpause(*dags)
            self.scheduler.wait_until_idle()
        for dag in others - set(self.runs()["dag_id"]):
            self.scheduler.trigger(dag)
        self.scheduler.wait_until_idle()
        self.listeners |= listeners(self.stack.processes())
        self.scheduler.retire(*dag_ids())

    def runs(self):
        columns = ["dag_id", "run_type", "state", "start_date", "end_date", "data_interval_start"]
        rows = self.scheduler.airflow.query(f"SELECT {', '.join(columns)} FROM dag_run ORDER BY id")
        return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)

    def most_backfill_runs_at_once(self):
        spans = self.runs().filter(run_type="backfill").select("start_date", "end_date").rows()
        return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)

    def posts_crawled_during_backfill(self):
        runs = self.runs().filter(run_type="backfill")
        is_during = pl.col("started_at").is_between(runs["start_date"].min(), runs["end_date"].max())
        return self._social_polls().filter(is_during)["n_added"].sum()

    def copy_of_inputs(self, name, overrides=()):
        """The settings of a new lake that has what was crawled and decided, and no result."""
        root = self.lake.root.with_name(name)
        shutil.copytree(self.lake.root / "store", root / "store")
        shutil.copy(self.lake.root / "lake.json", root)
        return load_settings(self.stack.config, {"lake.path": root, **dict(overrides)})

    def one_local_run(self, name):
        return self.run_locally(self.copy_of_inputs(name))

    def run_locally(self, settings):
        pipeline.run(pipeline.Request(settings, self.period), say=lambda _: None)
        return self._exported(settings)

    def run_on_spark(self, name, service, *, kills_a_worker=False):
        """A new lake, computed through that service."""
        settings, status = self.copy_of_inputs(name), self.stack.status()
        keepers = {name: psutil.Process(pid) for name, pid in status["running"].items()}
        workers = [keeper for name, keeper in keepers.items() if name.startswith("spark-worker")]
        options = ["--lake", settings.lake.path, "--from", self.period.start, "--to", self.period.end]
        options += ["--engine", "spark", "--set", f"spark.master={status['addresses'][service]}"]
        if kills_a_worker:
            (history := self.stack.config.with_name("history")).mkdir()
            for key, value in {
                "enabled": "true",
                "compress": "false",
                "rolling.enabled": "true",
                "dir": history,
            }.items():
                options += ["--set", f"spark.conf.spark.eventLog.{key}={value}"]
            wait_for(lambda: not any(map(_has_had_a_task, workers)), pause=1)
        log, environment = self.stack.config.with_name(f"{name}.log"), self.scheduler.airflow.environment
        with log.open("w") as file:
            driver = psutil.Popen(["groundswell", "run", *map(str, options)], env=environment, stdout=file, stderr=file)
        try:
            if kills_a_worker:
                wait_for(lambda: driver.poll() is not None or any(map(_has_had_a_task, workers)), pause=0.3)
                self.listeners |= listeners(family(driver, *keepers.values()))
                for doomed in list(filter(_has_had_a_task, workers))[:1]:
                    ask_each(doomed.children(recursive=True), psutil.Process.kill)
            assert driver.wait(PATIENCE_SECONDS) == 0, log.read_text()[-6000:]
        finally:
            ask_each([driver], psutil.Process.kill)
        if kills_a_worker:
            events = "".join(path.read_text() for path in history.glob("*/events_*"))
            assert re.search(LOST_TASK, events), f"No task was lost:\n{log.read_text()[:3000]}"
        return self._exported(settings)

    def run_on(self, name, engine, overrides):
        """A new lake, computed on any engine."""
        settings = self.copy_of_inputs(name, overrides)
        stream = Stream.open(settings)
        for name_of_stage in stage_names():
            stage(name_of_stage).advance(stream, self.period, engine)
        return self._exported(settings)

    def _exported(self, settings):
        export(settings, self.world.end.date())
        return Lake.open(settings)

    def _social_polls(self):
        return read_table(self.lake, "polls").filter(source="social")

    def _wait_for_backfill(self, n_runs):
        def has_finished():
            self.scheduler.busy()
            return self.runs().filter(run_type="backfill", state="success").height >= n_runs

        wait_for(has_finished, pause=1)


def _has_had_a_task(keeper):
    """An executor's Python daemon forks a process for its first task, which then spends a while on imports."""
    return sum("pyspark.daemon" in words for words in ask_each(family(keeper), psutil.Process.cmdline)) > 1


def _dotted(values, prefix=""):
    for key, value in values.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]

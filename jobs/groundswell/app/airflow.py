"""Adds the DAGs to an Airflow, and holds what they share. Airflow parses this often, so it imports nothing heavy."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import quote

from airflow.providers.common.compat.lineage.entities import File
from airflow.sdk import DAG, Asset, XComArg, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from groundswell.config import Settings, load_settings
from groundswell.config.loading import FILE_VARIABLE
from groundswell.errors import GateError, SettingsError
from groundswell.resources import resource_folder
from groundswell.stages.outlines import Outline, stage_outlines

PREFIX = "groundswell"
# Early enough for any backfill. No DAG catches up, so it starts no runs.
START_DATE = datetime(2000, 1, 1, tzinfo=UTC)
RETRIES = {"retries": 2, "retry_delay": timedelta(minutes=1), "retry_exponential_backoff": 2.0}
SIGNALS = {"topics": "tables/topics", "events": "tables/events", "exports": "exports/latest"}
"""The assets that start other DAGs."""
POSTS = "store/posts"
Function = Callable[..., Any]


def add_dags(*settings_files: str | Path, prefix: str | None = None, **default_args: Any) -> None:
    """Defines every DAG for the stream of each file, or with no file for that of $GROUNDSWELL_CONFIG.

    The ids begin with `prefix`, else with `groundswell_STREAM`, or just `groundswell` for the stream `main`.
    Every task gets the `default_args`, such as `owner` or `on_failure_callback`.
    """
    deployments = [Deployment.of(Path(file).expanduser().absolute(), prefix, default_args) for file in settings_files]
    if len({each.prefix for each in deployments}) < len(deployments):
        raise SettingsError("Two settings files would give the same DAG ids. Call add_dags for each, with a prefix.")
    for deployment in deployments or [Deployment.of(None, prefix, default_args)]:
        token = _adding.set(deployment)
        try:
            for path in sorted(resource_folder("dags").glob(f"{PREFIX}_*.py")):
                spec = spec_from_file_location(path.stem, path)
                assert spec and spec.loader
                spec.loader.exec_module(module_from_spec(spec))
        finally:
            _adding.reset(token)


@dataclass(frozen=True)
class Deployment:
    """One stream's DAGs. A folder, such as `store/posts`, stands for the stream's part of it."""

    file: Path | None
    """With none, each task reads the file that its worker's environment names."""
    settings: Settings
    prefix: str
    default_args: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, file: Path | None, prefix: str | None, default_args: Mapping[str, Any]) -> "Deployment":
        settings = load_settings(file)
        usual = f"{PREFIX}_{settings.stream}" if file and settings.stream != Settings().stream else PREFIX
        return cls(file, settings, prefix or usual, default_args)

    @classmethod
    def current(cls) -> "Deployment":
        """The one that `add_dags` is adding. If Airflow reads dags/ itself, the environment's."""
        return _adding.get() or cls.of(None, None, {})

    @cached_property
    def stages(self) -> dict[str, Outline]:
        home = Path(os.environ.get("AIRFLOW_HOME", "~/airflow")).expanduser()
        return stage_outlines(home / "groundswell-stages.json")

    def signal(self, name: str) -> Asset:
        place = "" if self.prefix == PREFIX else f"{self.prefix}/"
        return Asset(name=f"{self.prefix}_{name}", uri=f"groundswell://{place}{SIGNALS[name]}")

    def dag(self, doc: str | None, *, retries: bool = True, **options: Any) -> Callable[[Function], DAG]:
        """Defines a DAG named for its function, with one run at a time unless `options` say otherwise."""

        def define(body: Function) -> DAG:
            schedule, name = self.settings.schedule, body.__name__
            limits = {"execution_timeout": schedule.timeout_of(name), "pool": schedule.pool, "queue": schedule.queue}
            arguments = (RETRIES if retries else {}) | {key: value for key, value in limits.items() if value}
            usual: dict[str, Any] = {"start_date": START_DATE, "catchup": False, "max_active_runs": 1}
            usual |= {"doc_md": doc, "tags": {PREFIX, self.prefix}, "default_args": {**arguments, **self.default_args}}
            return dag(f"{self.prefix}_{name}", **(usual | options))(body)()

        return define

    def task(
        self,
        reads: Iterable[str] = (),
        writes: Iterable[str] = (),
        *,
        stages: Iterable[str] = (),
        signal: str | None = None,
        **options: Any,
    ) -> Callable[[Function], Any]:
        """Airflow's `task`. Its inlets and outlets are the folders named, and those of the `stages` that it runs."""
        outlines = [self.stages[name] for name in stages]
        written = {*writes, *(f"tables/{table}" for each in outlines for table in each.tables)}
        read = {*reads, *(POSTS for each in outlines if each.reads_posts)}
        read |= {folder for each in outlines for folder in self.folders_of(*each.needs)} - written
        inlets = [self._dataset(folder) for folder in sorted(read)]
        outlets = [*map(self._dataset, sorted(written)), *([self.signal(signal)] if signal in SIGNALS else [])]
        return lambda function: task(inlets=inlets, outlets=outlets, **options)(self._running()(function))

    def folders_of(self, *stages: str) -> list[str]:
        return [f"tables/{table}" for name in stages for table in self.stages[name].tables]

    def stage_task(self, name: str, run: Function, **options: Any) -> XComArg:
        """A task with the stage's name, which it gives to `run`."""
        made: XComArg = self.task(stages=[name], signal=name, task_id=name, **options)(run)(name)
        return made

    def stage_tasks(self, names: Iterable[str], run: Function, after: XComArg, **options: Any) -> None:
        """A task for each stage, which waits for those that it needs, or else for `after`."""
        tasks: dict[str, XComArg] = {}
        for name in names:
            tasks[name] = self.stage_task(name, run, **options)
            tasks[name].set_upstream([tasks[each] for each in self.stages[name].needs if each in tasks] or after)

    def gate_and_publish(self, staged_run: XComArg) -> XComArg:
        """The topics' last two steps. `staged_run` is the task that computes them, and gives its run's id."""

        @self.task()
        def gate(staged: str) -> str:
            from groundswell.app.scheduled.topics import gate_topics

            gate_topics(staged)
            return staged

        @self.task(stages=["topics"], signal="topics")
        def publish(staged: str) -> dict[str, int]:
            from groundswell.app.scheduled.topics import publish_topics

            return publish_topics(staged)

        published: XComArg = publish(gate(staged_run))
        return published

    def _dataset(self, folder: str) -> Asset | File:
        """OpenLineage reports an asset on S3 only with Amazon's provider, but always a `File`."""
        place = f"{self.settings.lake.address}/{folder}/stream={self.settings.stream}"
        return File(place) if place.startswith("s3://") else Asset(f"file://{quote(place, safe='/=')}")

    @contextmanager
    def _running(self) -> Iterator[None]:
        from groundswell.app.scheduled import begin_task

        context = get_current_context()
        begin_task(context["task"].task_id)
        if context["params"].get("publish_as"):
            # A trial leaves the stream's own tables as they are.
            context["task"].outlets.clear()
        if self.file:
            # The process is this task's own.
            os.environ[FILE_VARIABLE] = str(self.file)
        try:
            yield
        except (GateError, SettingsError) as error:
            # A retry would only fail again.
            raise AirflowFailException(str(error)) from None


_adding: ContextVar[Deployment | None] = ContextVar("adding", default=None)

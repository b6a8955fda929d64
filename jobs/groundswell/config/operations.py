"""Settings of running a lake unattended: the DAGs, alerts and maintenance."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from groundswell.config.crawl import Variable
from groundswell.config.section import CommaSeparated, Duration, Section

DagName = Literal["backfill", "crawl", "events", "hourly", "maintenance", "nightly", "refind", "report", "voices"]
Timeout = Annotated[Duration, Field(ge=timedelta(seconds=1))]
Retention = Annotated[Duration, Field(ge=timedelta(days=1))]


class ScheduleSettings(Section):
    engine: Literal["local", "spark"] = "spark"
    """The engine that the DAGs compute on."""

    local_up_to: int = Field(default=500_000, ge=0)
    """A task with no more posts than this to compute uses the local engine, and saves the start of a Spark session."""

    lateness: Duration = timedelta(days=1)
    """How far before its own hour the hourly DAG revises windows whose posts have changed."""

    timeout: Timeout = timedelta(hours=12)
    """A task that runs longer fails, so that one that hangs does not block its DAG for good. Backfills are exempt."""

    timeouts: dict[DagName, Timeout] = Field(default_factory=dict)
    """Other timeouts for the tasks of some DAGs, such as `{hourly = "50m", backfill = "2d"}`."""

    pool: str | None = None
    """The Airflow pool of every task. It must exist."""

    queue: str | None = None
    """The Airflow queue of every task."""

    def timeout_of(self, dag: str) -> timedelta | None:
        own = (timeout for name, timeout in self.timeouts.items() if name == dag)
        return next(own, None if dag == "backfill" else self.timeout)


class AlertSettings(Section):
    webhook_env: Variable = "GROUNDSWELL_WEBHOOK"
    """The environment variable that holds the webhook's URL, a secret. While it is unset, nothing is posted."""

    max_age: Duration = timedelta(hours=3)
    """An event or failed gate in a window that ended longer ago than this is history, and raises no alert."""

    silence: Duration = timedelta(minutes=30)
    """How long a source must have been silent, failing or unpolled before it raises an alert."""


class MaintainSettings(Section):
    keep_posts_for: Retention | None = None
    """Posts created longer ago expire, a whole UTC day at a time, and their results are sealed. Unset, none expires."""

    keep_pages_for: Retention | None = None
    """How long files stay in `warc/pages/`. Unset, they stay for good."""

    kept_streams: Annotated[tuple[str, ...], CommaSeparated] = ()
    """Streams whose posts and pages never expire, such as an old corpus beside a live crawl."""

    keep_undo_for: Duration = timedelta(days=14)
    """How long an ingest can be undone. The earlier versions of the posts that it edited are kept this long."""

    grace: Duration = Field(timedelta(hours=6), le=timedelta(days=365))
    """How long a replaced Delta file stays for those who are reading it. Make it longer than your longest query."""

    recompute: bool = True
    """Whether to compute again the results that erased posts counted towards. If not, the next `run` does."""

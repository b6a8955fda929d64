"""Computes the hour that has just ended, and revises recent hours that late posts have changed."""

from datetime import datetime

from airflow.sdk import CronDataIntervalTimetable, task

from groundswell.app.dag_parts import gate, groundswell_dag, no_retry_on_lasting_errors, publish


@groundswell_dag(
    __doc__,
    # `@hourly` would give every run an empty data interval.
    schedule=CronDataIntervalTimetable("0 * * * *", timezone="UTC"),
)
def groundswell_hourly() -> None:
    @task
    def compute(data_interval_start: datetime | None = None, data_interval_end: datetime | None = None) -> str:
        from groundswell.app.scheduled.topics import compute_hour

        with no_retry_on_lasting_errors():
            return compute_hour(data_interval_start, data_interval_end)

    publish(gate(compute()))


groundswell_hourly()

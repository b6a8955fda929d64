"""Each day, erases what was deleted or forgotten, expires old data, compacts tables and removes replaced files."""

from airflow.sdk import CronTriggerTimetable, task

from groundswell.app.dag_parts import groundswell_dag, no_retry_on_lasting_errors


@groundswell_dag(__doc__, schedule=CronTriggerTimetable("40 3 * * *", timezone="UTC"))
def groundswell_maintenance() -> None:
    @task
    def maintain() -> list[dict[str, object]]:
        from groundswell.app.scheduled.maintenance import maintain_lake

        with no_retry_on_lasting_errors():
            return maintain_lake()

    maintain()


groundswell_maintenance()

"""At `export.cutoff` in `export.time_zone`, ranks each collection's links, checks on them, and exports the night."""

from datetime import datetime

from airflow.sdk import CronDataIntervalTimetable, TriggerRule, task

from groundswell.app.dag_parts import EXPORTS, groundswell_dag, no_retry_on_lasting_errors
from groundswell.config import load_settings

NIGHTS = load_settings().export


@groundswell_dag(
    __doc__,
    schedule=CronDataIntervalTimetable(NIGHTS.cron, timezone=NIGHTS.time_zone),
)
def groundswell_nightly() -> None:
    @task
    def seeds(data_interval_end: datetime | None = None) -> list[str]:
        from groundswell.app.scheduled.nightly import rank_seeds

        with no_retry_on_lasting_errors():
            return rank_seeds(data_interval_end)

    # Each has a time limit that a retry would add to, and what it leaves is done the next night.
    @task(retries=0)
    def lookups(data_interval_end: datetime | None = None) -> str:
        from groundswell.app.scheduled.nightly import look_up_seeds

        return look_up_seeds(data_interval_end)

    @task(retries=0)
    def rechecks() -> str:
        from groundswell.app.scheduled.nightly import recheck_seeds

        return recheck_seeds()

    @task(trigger_rule=TriggerRule.ALL_DONE)
    def checked() -> None:
        """Lets the export go ahead, however the checks ended."""

    @task(outlets=[EXPORTS])
    def export(data_interval_end: datetime | None = None) -> dict[str, object]:
        from groundswell.app.scheduled.nightly import export_night

        with no_retry_on_lasting_errors():
            return export_night(data_interval_end)

    @task
    def profiles() -> list[str]:
        from groundswell.app.scheduled.nightly import run_later_stages

        with no_retry_on_lasting_errors():
            return run_later_stages()

    ranked, exported = seeds(), export()
    ranked >> exported >> profiles()
    ranked >> [lookups(), rechecks()] >> checked() >> exported


groundswell_nightly()

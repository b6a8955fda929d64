"""At `export.cutoff` in `export.time_zone`, ranks each collection's links, checks on them, and exports the night."""

from datetime import datetime

from airflow.sdk import CronDataIntervalTimetable, TriggerRule, get_current_context

from groundswell.app.airflow import Deployment

deployment = Deployment.current()
NIGHTS, SEEDS = deployment.settings.export, deployment.folders_of("seeds")
UP_TO_SEEDS = [*deployment.stages["seeds"].runs_after, "seeds"]


@deployment.dag(__doc__, schedule=CronDataIntervalTimetable(NIGHTS.cron, timezone=NIGHTS.time_zone))
def nightly() -> None:
    @deployment.task(stages=UP_TO_SEEDS)
    def seeds(data_interval_end: datetime | None = None) -> str | None:
        from groundswell.app.scheduled.nightly import rank_seeds

        return rank_seeds(data_interval_end)

    # Each has a time limit that a retry would add to, and what it leaves is done the next night.
    @deployment.task(SEEDS, ["store/archive_lookups"], retries=0)
    def lookups(data_interval_end: datetime | None = None) -> str:
        from groundswell.app.scheduled.nightly import look_up_seeds

        return look_up_seeds(data_interval_end)

    @deployment.task(["tables/export_matrix"], ["store/seed_checks"], retries=0)
    def rechecks() -> str:
        from groundswell.app.scheduled.nightly import recheck_seeds

        return recheck_seeds()

    @deployment.task(trigger_rule=TriggerRule.ALL_DONE)
    def checked() -> None:
        """Lets the export go ahead, however the checks ended."""

    @deployment.task(
        [*SEEDS, "tables/collections", "store/decisions", "store/archive_lookups", "store/seed_checks"],
        ["exports", "tables/export_matrix"],
        signal="exports",
    )
    def export(data_interval_end: datetime | None = None) -> dict[str, object]:
        from groundswell.app.scheduled.nightly import export_night

        return export_night(data_interval_end)

    def advance(stage: str) -> str:
        from groundswell.app.scheduled.nightly import advance

        return advance(stage, get_current_context()["ti"].xcom_pull("seeds"))

    ranked, exported = seeds(), export()
    ranked >> exported
    ranked >> [lookups(), rechecks()] >> checked() >> exported
    deployment.stage_tasks([name for name in deployment.stages if name not in UP_TO_SEEDS], advance, exported)

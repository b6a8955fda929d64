"""Raises alerts, and refreshes the report and the metrics: after new events or exports, and every 15 minutes."""

from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable, task

from groundswell.app.dag_parts import EVENTS, EXPORTS, groundswell_dag


@groundswell_dag(
    __doc__,
    # A failed gate or a silent source updates no asset, so the clock must start it too.
    schedule=AssetOrTimeSchedule(
        timetable=CronTriggerTimetable("*/15 * * * *", timezone="UTC"), assets=EVENTS | EXPORTS, batch_asset_events=True
    ),
    # The next run is the retry.
    default_args={},
)
def groundswell_report() -> None:
    @task
    def alerts() -> list[str]:
        from groundswell.app.scheduled.monitoring import send_alerts

        return send_alerts()

    @task
    def metrics() -> str | None:
        from groundswell.app.scheduled.monitoring import save_metrics

        return save_metrics()

    @task
    def report() -> str:
        from groundswell.app.scheduled.report import refresh_report

        return refresh_report()

    alerts()
    metrics()
    report()


groundswell_report()

"""Whenever topics are published, brings first stories and then events up to date. Both are sequential."""

from airflow.sdk import AssetTriggeredTimetable, task

from groundswell.app.dag_parts import EVENTS, TOPICS, groundswell_dag, no_retry_on_lasting_errors


@groundswell_dag(
    __doc__,
    # Unbatched, a backfill would queue one run for each of its hours.
    schedule=AssetTriggeredTimetable(assets=TOPICS, batch_asset_events=True),
    # The single writer. Whatever is published during a run is taken in by the next.
    max_active_runs=1,
)
def groundswell_events() -> None:
    @task
    def stories() -> str:
        from groundswell.app.scheduled.events import follow_topics

        with no_retry_on_lasting_errors():
            return follow_topics("stories")

    @task(outlets=[EVENTS])
    def events() -> str:
        from groundswell.app.scheduled.events import follow_topics

        with no_retry_on_lasting_errors():
            return follow_topics("events")

    stories() >> events()


groundswell_events()

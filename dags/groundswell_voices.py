"""Fetches the likeliest authors of the open collections, scores them, and reads the new posts of the top ones."""

from airflow.sdk import XComArg, task

from groundswell.app.dag_parts import groundswell_dag
from groundswell.config import load_settings


@groundswell_dag(
    __doc__,
    schedule=load_settings().crawl.every,
    # A retry would spend the budget twice, and the next run continues from the same place.
    default_args={},
)
def groundswell_voices() -> None:
    @task.short_circuit
    def collections() -> bool:
        from groundswell.app.scheduled.voices import update_collections

        return update_collections()

    @task
    def fetch() -> int:
        from groundswell.app.scheduled.voices import fetch_authors

        return fetch_authors()

    @task
    def score() -> str:
        from groundswell.app.scheduled.voices import score_authors

        return score_authors()

    @task
    def track(n_spent: XComArg | int) -> str:
        from groundswell.app.scheduled.voices import track_authors

        return track_authors(int(str(n_spent)))

    n_spent = fetch()
    collections() >> n_spent >> score() >> track(n_spent)


groundswell_voices()

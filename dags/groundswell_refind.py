"""Daily at `refind.hour`, saves what `collections.searxng` lists for each open collection. Without one it does nothing.

A past day's results cannot be asked for, so a run always saves those of the day on which it runs.
"""

from airflow.sdk import task

from groundswell.app.dag_parts import groundswell_dag, no_retry_on_lasting_errors
from groundswell.config import load_settings


@groundswell_dag(__doc__, schedule=f"0 {load_settings().refind.hour} * * *")
def groundswell_refind() -> None:
    @task
    def save_results() -> str:
        from groundswell.app.scheduled.refind import save_search_results

        with no_retry_on_lasting_errors():
            return save_search_results()

    save_results()


groundswell_refind()

"""Computes a whole range in one Spark session. With no range, it computes everything that is pending."""

from airflow.sdk import Param, get_current_context, task

from groundswell.app.dag_parts import gate, groundswell_dag, no_retry_on_lasting_errors, publish


@groundswell_dag(
    __doc__,
    schedule=None,
    max_active_runs=4,
    params={
        "from": Param(None, type=["null", "string"], description="ISO 8601, inclusive; UTC unless it has an offset"),
        "to": Param(None, type=["null", "string"], description="ISO 8601, exclusive"),
    },
)
def groundswell_backfill() -> None:
    @task
    def compute() -> str:
        from groundswell.app.scheduled.topics import compute_range

        params = get_current_context()["params"]
        with no_retry_on_lasting_errors():
            return compute_range(params["from"], params["to"])

    publish(gate(compute()))


groundswell_backfill()

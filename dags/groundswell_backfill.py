"""Computes a whole range, with at most one Spark session for each task. With no range, all that is pending."""

from typing import TYPE_CHECKING, Any

from airflow.sdk import Param, TriggerRule, get_current_context
from airflow.sdk.exceptions import AirflowSkipException

from groundswell.app.airflow import POSTS, Deployment

if TYPE_CHECKING:
    from groundswell.app.scheduled.backfill import Backfill

deployment = Deployment.current()
TEXT = ["null", "string"]
PARAMS = {
    "from": Param(None, type=TEXT, description="ISO 8601, inclusive; UTC unless it has an offset"),
    "to": Param(None, type=TEXT, description="ISO 8601, exclusive"),
    "stages": Param(
        None,
        type=["null", "array", "string"],
        description=f"Any of {', '.join(deployment.stages)}. Those that they need run too. With none, only topics",
    ),
    "force": Param(False, type="boolean", description="Recompute these stages, even if nothing has changed"),
    "replace": Param(False, type="boolean", description="Put changed settings in force. Runs every stage"),
    "publish_as": Param(None, type=TEXT, description="Publish in this other stream. With no stages, runs them all"),
    "set": Param(None, type=["null", "object"], description='Settings for publish_as: {"topics.min_count": 5}'),
}


def asked_of(stage: str) -> "Backfill":
    from groundswell.app.scheduled.backfill import Backfill

    backfill = Backfill.of(dict[str, Any](get_current_context()["params"]), deployment.stages)
    if stage not in backfill.due:
        raise AirflowSkipException(f"This run does not need the stage '{stage}'.")
    return backfill


@deployment.dag(__doc__, schedule=None, max_active_runs=4, params=PARAMS)
def backfill() -> None:
    @deployment.task([POSTS])
    def compute() -> str:
        return asked_of("topics").compute_topics()

    def advance(stage: str) -> list[str]:
        return asked_of(stage).advance(stage)

    published, others = deployment.gate_and_publish(compute()), [name for name in deployment.stages if name != "topics"]
    deployment.stage_tasks(others, advance, published, trigger_rule=TriggerRule.NONE_FAILED)

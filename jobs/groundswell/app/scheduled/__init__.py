"""What the DAGs' tasks do, one module a DAG."""

from groundswell.collector import collect_seldom
from groundswell.validator_host import host

# Each task has a process of its own, and imports this before anything heavy.
collect_seldom()
GATED: tuple[str, ...] = ("poll", "expand_collections", "follow_authors", "gate", "stories", "events")
GATED += ("collections", "voices", "seeds", "export", "profiles", "report")


def begin_task(task_id: str) -> None:
    """Great Expectations gets another core. A task that nearly always needs it starts it before its own imports."""
    host.is_beside = True
    if task_id in GATED:
        host.warm_up()

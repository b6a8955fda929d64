"""Polls each source in a task of its own, then fetches for open collections. Settings: $GROUNDSWELL_CONFIG."""

from airflow.sdk import get_current_context, task

from groundswell.app.dag_parts import groundswell_dag
from groundswell.config import load_settings


@task
def sources() -> list[str]:
    return list(load_settings().crawl.sources)


# A failed poll is not retried: the next run continues from the same cursor.
@task(map_index_template="{{ source }}")
def poll(source: str) -> None:
    from groundswell.crawl.polling import crawl_or_raise

    get_current_context()["source"] = source  # type: ignore[typeddict-unknown-key]
    crawl_or_raise(load_settings(), source)


# Collections have links to fetch whichever sources failed, and when there are none.
@task(trigger_rule="all_done")
def expand_collections() -> str:
    from groundswell.crawl.expand import expand

    return expand(load_settings()).describe()


# The last task decides a run's state, and without this one a failed poll would not show.
@task(trigger_rule="none_failed")
def polled() -> None:
    pass


@groundswell_dag(
    __doc__,
    schedule=load_settings().crawl.every,
    # A source that is slow must not hold up the others' next poll. Its own lease keeps it from running twice.
    max_active_runs=4,
    default_args={},
)
def groundswell_crawl() -> None:
    poll.expand(source=sources()) >> [expand_collections(), polled()]


groundswell_crawl()

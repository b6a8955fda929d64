"""Polls each source in a task of its own, then fetches for open collections."""

from airflow.sdk import TriggerRule, get_current_context

from groundswell.app.airflow import POSTS, Deployment
from groundswell.config import load_settings

deployment = Deployment.current()


@deployment.dag(
    __doc__,
    schedule=deployment.settings.crawl.every,
    # A source that is slow must not hold up the others' next poll. Its own lease keeps it from running twice.
    max_active_runs=4,
    # The next run continues from the same cursor.
    retries=False,
)
def crawl() -> None:
    @deployment.task()
    def sources() -> list[str]:
        return list(load_settings().crawl.sources)

    @deployment.task(writes=[POSTS, "store/polls"], map_index_template="{{ source }}")
    def poll(source: str) -> None:
        from groundswell.app.scheduled import crawl

        get_current_context()["source"] = source  # type: ignore[typeddict-unknown-key]
        crawl.poll(source)

    # Collections have links to fetch whichever sources failed, and when there are none.
    @deployment.task(
        ["tables/collections", "tables/candidates"],
        ["store/pages", "store/resolutions", "store/found_links", "store/found_posts"],
        trigger_rule=TriggerRule.ALL_DONE,
    )
    def expand_collections() -> str:
        from groundswell.app.scheduled import crawl

        return crawl.expand_collections()

    @deployment.task(trigger_rule=TriggerRule.NONE_FAILED)
    def polled() -> None:
        """The last tasks decide a run's state, and without this one a failed poll would not show."""

    poll.expand(source=sources()) >> [expand_collections(), polled()]

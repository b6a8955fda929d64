"""Fetches the likeliest authors of the open collections, scores them, and reads the new posts of the top ones."""

from groundswell.app.airflow import POSTS, Deployment

deployment = Deployment.current()


# A retry would spend the budget twice, and the next run continues from the same place.
@deployment.dag(__doc__, schedule=deployment.settings.crawl.every, retries=False)
def voices() -> None:
    # One task, because each step is over sooner than another process has loaded the gate.
    @deployment.task(
        writes=[POSTS, "store/author_lookups", "store/follows", "store/tracked"], stages=["collections", "voices"]
    )
    def follow_authors() -> str:
        from groundswell.app.scheduled.voices import follow_authors

        return follow_authors()

    follow_authors()

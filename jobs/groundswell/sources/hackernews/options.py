"""The options of a source of type `hackernews`."""

from datetime import timedelta

from groundswell.config.crawl import Server, SourceOptions
from groundswell.config.section import Duration


class Options(SourceOptions):
    implementation = "groundswell.sources.hackernews.client:HackerNews"

    lookback: Duration = timedelta(days=1)

    api: Server = "https://hn.algolia.com/api/v1"
    """Algolia's search API."""

    comments: bool = True
    """Whether to fetch comments as well as stories."""

"""The options of a source of type `feed`."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from groundswell.config.crawl import SourceOptions
from groundswell.config.section import CommaSeparated, Duration


class Options(SourceOptions):
    implementation = "groundswell.sources.feed.client:Feeds"

    lookback: Duration = timedelta(days=1)
    """How far back links to older pages are followed. The first page is always read whole."""

    urls: Annotated[tuple[Annotated[str, Field(pattern="^(?i:https?)://")], ...], CommaSeparated, Field(min_length=1)]
    """RSS, Atom or JSON feeds."""

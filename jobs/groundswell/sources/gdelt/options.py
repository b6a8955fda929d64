"""The options of a source of type `gdelt`."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from groundswell.config.crawl import Server, SourceOptions
from groundswell.config.section import CommaSeparated


class Options(SourceOptions):
    implementation = "groundswell.sources.gdelt.client:Gdelt"
    delay = timedelta(minutes=45)

    server: Server = "http://data.gdeltproject.org/gdeltv2"
    """Where the files are published."""

    editions: Annotated[tuple[Literal["english", "translated"], ...], CommaSeparated, Field(min_length=1)] = (
        "english",
    )
    """Which editions to fetch."""

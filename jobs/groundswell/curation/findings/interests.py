"""Personalises published topics for one reader. Nothing is stored, so each reader can have their own interests."""

from collections.abc import Iterator

import polars as pl

from groundswell.config import Settings
from groundswell.curation.findings.highlights import sample_texts
from groundswell.errors import SettingsError
from groundswell.lake.streams import Stream
from groundswell.stages.topics.method.personalise import personalise


def by_interest(settings: Settings, table: str, parts: Iterator[pl.DataFrame], interest: str) -> Iterator[pl.DataFrame]:
    if table != "topics":
        raise SettingsError("An interest re-ranks only the table 'topics'.")
    stream = Stream.as_pinned(settings)
    return (personalise(topics, sample_texts(stream, topics), interest) for topics in parts)

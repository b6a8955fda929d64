"""A night's saved matrix. Every other file of the night is made from it and from the facts in its metadata."""

from datetime import date, datetime
from os import fspath
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from groundswell.config.export import ExportSettings
from groundswell.lake.contracts import contract
from groundswell.lake.results import read_slice
from groundswell.paths import LakePath

Frequency = Literal["twice_daily", "daily", "weekly", "monthly", "once"]
TABLE = "export_matrix"
REVISION = 2
"""Of the night's files. Raise it when the same matrix gives other bytes."""


class CollectionFacts(BaseModel):
    title: str | None = None
    description: str | None = None
    curator: str | None = None
    subjects: list[str] = []
    rights: str | None = None
    is_closed: bool = False
    is_dismissed: bool = False
    part_of: str | None = None
    ranked_on: date | None = None
    """The day of the ranking that was used. None if `groundswell run` has not ranked the collection."""
    crawl_frequency: Frequency | None = None
    """None if it lists no seed."""
    crawl_frequency_reason: str | None = None
    n_after_cutoff: int = 0
    n_held: int = 0
    n_rejected: int = 0
    n_blocked: int = 0
    n_dismissed: int = 0
    n_outside_remit: int = 0


class Facts(BaseModel):
    """What the rows cannot tell."""

    software: str
    revision: int = 1
    stream: str
    night: date
    previous_night: date | None
    cutoff: datetime
    created_at: datetime
    first_created_at: datetime
    """Of the night's first export, which this one may have replaced."""
    settings: dict[str, dict[str, Any]]
    sources: list[dict[str, Any]]
    collections: dict[str, CollectionFacts]
    n_held: int
    """A link that several collections hold back counts once."""

    @property
    def export_settings(self) -> ExportSettings:
        return ExportSettings.model_validate(self.settings["export"])

    @property
    def is_final(self) -> bool:
        return self.created_at >= self.cutoff


def write_matrix(path: LakePath, matrix: pl.DataFrame, facts: Facts) -> None:
    matrix.write_parquet(fspath(path), metadata={"groundswell": facts.model_dump_json()})


def read_matrix(path: LakePath) -> pl.DataFrame:
    """With today's columns. No upgrade rewrites a night's folder, since an archive may have its checksums."""
    return contract(TABLE).conform(read_slice(path))


def read_facts(path: LakePath) -> Facts:
    return Facts.model_validate_json(pl.read_parquet_metadata(fspath(path))["groundswell"])

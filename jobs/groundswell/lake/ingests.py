"""The record of each ingest: what it read, and whether it can be undone."""

import secrets
from datetime import UTC, datetime
from typing import Literal

import polars as pl
from pydantic import BaseModel

from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.paths import LakePath

LEASE = "ingest"
"""Held while an ingest stores or is undone, so that a stream's ingests have an order."""


class Ingest(BaseModel):
    id: str
    started_at: datetime
    files: list[str]
    mapping: dict[str, str] = {}
    counts: dict[str, int] = {}
    state: Literal["unfinished", "stored", "final", "undoing", "undone"] = "unfinished"
    why_final: str | None = None
    since: datetime | None = None
    """The time of the earliest post that it added or edited. It is noted when the undo begins."""

    @classmethod
    def begin(cls, lake: Lake, files: list[str], mapping: dict[str, str]) -> "Ingest":
        now = datetime.now(UTC)
        fresh = cls(id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", started_at=now, files=files, mapping=mapping)
        fresh.save(lake)
        return fresh

    @property
    def provenance(self) -> dict[str, pl.Expr]:
        """Its columns of `posts`."""
        return {"ingest_id": pl.lit(self.id), "ingested_at": pl.lit(self.started_at, pl.Datetime("us", "UTC"))}

    @property
    def is_taken_back(self) -> bool:
        return self.state in ("undoing", "undone")

    @property
    def needs_history(self) -> bool:
        return self.state not in ("final", "undone")

    def save(self, lake: Lake, **changes: object) -> None:
        with replacing(ingests_folder(lake) / f"{self.id}.json") as draft:
            draft.write_text(self.model_copy(update=changes).model_dump_json(), encoding="utf-8")


def read_ingests(lake: Lake) -> list[Ingest]:
    """Oldest first."""
    found = (Ingest.model_validate_json(path.read_bytes()) for path in ingests_folder(lake).glob("*.json"))
    return sorted(found, key=lambda each: each.started_at)


def ingests_folder(lake: Lake) -> LakePath:
    return lake.folder("store", "ingests")

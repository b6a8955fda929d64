"""Compares a stage's files with its manifest. While nothing has changed, that takes listings and reads no result."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from groundswell.lake.ledger import UNREADABLE
from groundswell.lake.manifests import Entry, Manifest, checksums_of, versions_of_files
from groundswell.paths import LakePath
from groundswell.text.counts import counted

NAMED = 3


@dataclass(frozen=True)
class Loss:
    path: LakePath
    name: str
    """The path, relative to the lake."""
    table: str | None
    """None for a saved state."""
    day: datetime | None
    is_missing: bool

    @classmethod
    def of(cls, path: LakePath, entry: Entry, *, is_missing: bool) -> "Loss":
        return cls(path, entry["path"], entry["table_name"], entry["day"], is_missing)


@dataclass(frozen=True)
class Findings:
    losses: list[Loss]
    unlisted: dict[LakePath, Entry]
    """Files that have no entry but can be read, as after an upgrade or a kill. They are taken as they are."""


def inspect(manifest: Manifest, files: Iterable[LakePath]) -> Findings:
    versions = versions_of_files(files)
    known, unlisted, losses = manifest.read(), {}, []
    for path, checksum in checksums_of(manifest.lake, f"{manifest.stage}-files", versions, known).items():
        with suppress(FileNotFoundError):
            entry = known.get(path) or manifest.entry(path, checksum)
            if checksum != entry["checksum"] or (path not in known and entry["table_name"] and not _is_parquet(path)):
                losses.append(Loss.of(path, entry, is_missing=False))
            elif path not in known:
                unlisted[path] = entry
    losses += [Loss.of(path, entry, is_missing=True) for path, entry in known.items() if path not in versions]
    return Findings(sorted(losses, key=lambda loss: loss.name), unlisted)


def describe(losses: Sequence[Loss], verb: str = "is") -> str:
    named = [f"{loss.name} {verb} {'missing' if loss.is_missing else 'damaged'}" for loss in losses[:NAMED]]
    return "; ".join(named) + f"; and {counted(len(losses) - NAMED, 'more file')}" * (len(losses) > NAMED)


def _is_parquet(path: LakePath) -> bool:
    content = path.read_bytes()
    with suppress(*UNREADABLE):
        return bool(pl.read_parquet_schema(content))
    return False

"""What each daily file was made from. Its footer says so, and a cache spares opening every file in every run."""

import json
from pathlib import Path

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.lake.results import ResultTable

Stamp = dict[str, str]


def stamps_of(lake: Lake, table: str, *, remember: bool = False) -> dict[Path, Stamp]:
    """Of every published file, oldest first. Only a writer should `remember`, since readers may not write."""
    cached = lake.folder("cache", "stamps") / f"{table}.json"
    known: dict[str, Stamp] = json.loads(cached.read_bytes()) if cached.exists() else {}
    versions = {path: f"{path.parent.name}/{path.name} {state_of(path)}" for path in ResultTable(lake, table).files()}
    stamps = {version: known[version] if version in known else stamp_in(path) for path, version in versions.items()}
    if remember and stamps != known:
        with replacing(cached) as draft:
            draft.write_text(json.dumps(stamps))
    return dict(zip(versions, stamps.values(), strict=True))


def stamp_in(file: Path) -> Stamp:
    return {key: value for key, value in pl.read_parquet_metadata(file).items() if key != "ARROW:schema"}


def state_of(file: Path) -> str:
    """Tells that a file is untouched without reading it."""
    status = file.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"

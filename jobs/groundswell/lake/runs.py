"""Records the code and the settings of each run, so that a result can be traced and its settings restored."""

import hashlib
import json
import re
import sys
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from groundswell.config import Settings
from groundswell.config.pinned import values_of
from groundswell.hashing import digest
from groundswell.lake.contracts import contract
from groundswell.lake.layout import Lake
from groundswell.lake.ledger import gated, read_own, write_own
from groundswell.paths import LakePath

VERSIONS = "settings_versions"
# They say where to connect, so they may name people or hold a key. No stage's rows depend on them.
NOT_STORED = ("stream", "lake.path", "crawl.", "spark.", "archives.cdx", "archives.timemaps", "net.contact")
SECRET_NAME = re.compile(r"(secret|password|token|_key)$")
USER, QUERY = re.compile(r'(://)[^/"\s]*@'), re.compile(r'(://[^?"\s]*)\?[^"\s\\]*')


class Run(BaseModel):
    run_id: str
    stage: str
    started_at: datetime
    code_version: str
    settings: str

    @classmethod
    def of(cls, stage: str, folder: LakePath, settings: Settings, module: str = "groundswell") -> "Run":
        """`folder` is its staging folder, whose name begins with the time. `module` declares the stage."""
        return cls(
            run_id=folder.name,
            stage=stage,
            started_at=datetime.fromisoformat(folder.name[:15]).replace(tzinfo=UTC),
            code_version=_code_version() + ("" if module.partition(".")[0] == "groundswell" else _added(module)),
            settings=stored_form(settings),
        )

    def record(self, lake: Lake, windows: pl.DataFrame) -> None:
        """`windows` are its rows of the ledger. The caller holds the stage's lease."""
        row = self.model_dump(exclude={"settings"}) | {
            "settings_id": keep_settings(lake, self.settings),
            "input_version": int(digest(sorted(windows["input_version"])), 16),
            "store_version": max((own for own in windows["store_version"].unique() if own >= 0), default=None),
        }
        path = lake.folder("streams") / "runs" / f"date={self.started_at.date()}" / f"{self.stage}.parquet"
        fresh = gated(lake, "runs", contract("runs").frame([row]))
        write_own(read_own("runs", path).vstack(fresh).unique("run_id", maintain_order=True), path)


def stored_form(settings: Settings, *, only_given: bool = False) -> str:
    values = values_of(settings, only_given=only_given)
    kept = {key: value for key, value in values.items() if not (key.startswith(NOT_STORED) or SECRET_NAME.search(key))}
    return QUERY.sub(r"\1", USER.sub(r"\1", json.dumps(kept, sort_keys=True)))


def keep_settings(lake: Lake, settings: str) -> str:
    """Returns their id."""
    settings_id = digest(settings)[:10]
    path = lake.folder("streams") / VERSIONS / f"{settings_id}.parquet"
    if read_own(VERSIONS, path).is_empty():
        row = {"settings_id": settings_id, "first_used_at": datetime.now(UTC), "settings": settings}
        write_own(gated(lake, VERSIONS, contract(VERSIONS).frame([row])), path)
    return settings_id


def has_settings(lake: Lake) -> bool:
    return any((lake.folder("streams") / VERSIONS).glob("*.parquet"))


@cache
def _code_version() -> str:
    """A checkout keeps its version number through many edits, so the source itself is digested."""
    try:
        release = version("groundswell")
    except PackageNotFoundError:
        release = "unknown"
    return f"{release}+{_of_source(*sorted(Path(__file__).parents[1].glob('**/*.py')))}"


def _added(module: str) -> str:
    file = sys.modules[module].__file__
    return f", {module}+{_of_source(Path(file))}" if file and Path(file).is_file() else f", {module}"


def _of_source(*files: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:10]

"""Where a stream's nights are kept. A night points at a finished folder, so one step publishes or replaces it."""

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from uuid import uuid4

from groundswell.config import Settings
from groundswell.curation.exports.matrix import TABLE, read_facts, read_matrix, write_matrix
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.files import copy, remove_tree, replacing
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable
from groundswell.lake.store import store_of
from groundswell.lake.store.bucket import REQUESTS_AT_ONCE
from groundswell.lake.store.folder import sync
from groundswell.paths import LakePath
from groundswell.times import midnight

MATRIX, MANIFEST = "matrix.parquet", "manifest.json"
LATEST = "latest"
POINTER = "FOLDER"
NIGHT = "????-??-??"


class ExportStore:
    def __init__(self, lake: Lake) -> None:
        self.lake, self._folder = lake, lake.folder("exports")
        self._pointers = _Links(lake) if lake.store.is_local else _PointerFiles(lake)

    @property
    def latest(self) -> LakePath:
        """Only the default stream has `exports/latest`, so no experiment can take production's place."""
        return (self.lake.root / "exports" if self.lake.stream == Settings().stream else self._folder) / LATEST

    def folder_of(self, night: date) -> LakePath:
        return self._pointers.folder_of(night)

    def matrices(self) -> dict[date, LakePath]:
        """Of every published night, oldest first. The table still has those of nights whose folders were deleted."""
        in_table = {day_of(path): path for path in ResultTable(self.lake, TABLE).files()}
        return dict(sorted((in_table | self._pointers.matrices(in_table)).items()))

    def publish(self, night: date, finished: LakePath, *, keeps_replaced: bool = True) -> LakePath | None:
        """Returns the version that it replaced, which an archive may have taken. The caller holds the lease."""
        replaced, rows, facts = self._version_of(night), read_matrix(finished / MATRIX), read_facts(finished / MATRIX)
        version = self._folder / "versions" / f"{night}.{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid4().hex[:8]}"
        self._pointers.point(night, finished, version)
        if night == max(self.matrices()):
            self._pointers.point_latest(night, finished, version, self.latest)
        with replacing(ResultTable(self.lake, TABLE).file(midnight(night))) as draft:
            write_matrix(draft, rows, facts)
        self.remove_unfinished(str(night))
        if replaced and not (keeps_replaced and _manifest(replaced) != _manifest(version)):
            remove_tree(replaced)
            return None
        return replaced

    def kept_versions(self) -> list[LakePath]:
        """The folders of the exports that later ones have replaced."""
        versions = {path.parent for path in self._folder.glob(f"versions/*/{MATRIX}")}
        nights = {date.fromisoformat(path.name.partition(".")[0]) for path in versions}
        return sorted(versions - {self._version_of(night) for night in nights})

    def rewrite(self, version: LakePath, finished: LakePath) -> None:
        """Of a kept version. If this is interrupted, the version is lost, and nothing of the old one stays."""
        (version / MATRIX).unlink()
        remove_tree(version)
        _copy_version(finished, version)

    def remove_unfinished(self, night: str = "*") -> None:
        """A version's matrix is stored last. Without it, nothing could tell whose pages the version has."""
        for version in self._folder.glob(f"versions/{night}.*"):
            if not (version / MATRIX).exists():
                remove_tree(version)

    def _version_of(self, night: date) -> LakePath | None:
        with suppress(FileNotFoundError):
            version = self._folder / "versions" / self._pointers.version_name(night)
            return version if (version / MATRIX).exists() else None
        return None


class _Links:
    """In a folder, a night and `latest` are symbolic links."""

    def __init__(self, lake: Lake) -> None:
        self._folder = Path(lake.folder("exports"))

    def folder_of(self, night: date) -> Path:
        return self._folder / str(night)

    def version_name(self, night: date) -> str:
        return self.folder_of(night).resolve().name

    def matrices(self, in_table: Collection[date]) -> dict[date, LakePath]:
        return {date.fromisoformat(path.parent.name): path for path in self._folder.glob(f"{NIGHT}/{MATRIX}")}

    def point(self, night: date, finished: LakePath, version: LakePath) -> None:
        store_of(version).make_durable([finished, *finished.rglob("*")])
        version.parent.mkdir(parents=True, exist_ok=True)
        Path(finished).rename(version)
        sync(version.parent)
        _link(self.folder_of(night), version)

    def point_latest(self, night: date, finished: LakePath, version: LakePath, latest: LakePath) -> None:
        for link in {self._folder / LATEST, Path(latest)}:
            _link(link, self.folder_of(night))


class _PointerFiles:
    """On S3, a night and `latest` each have a file that names the folder."""

    def __init__(self, lake: Lake) -> None:
        self._exports, self._folder = lake.root / "exports", lake.folder("exports")

    def folder_of(self, night: date) -> LakePath:
        return self._exports / (self._folder / str(night) / POINTER).read_text("utf-8").strip()

    def version_name(self, night: date) -> str:
        return self.folder_of(night).name

    def matrices(self, in_table: Collection[date]) -> dict[date, LakePath]:
        """Following a pointer takes requests, and only the last export can have stopped short of the table."""
        found = {}
        for night in {date.fromisoformat(path.name) for path in self._folder.glob(NIGHT)} - set(sorted(in_table)[:-1]):
            with suppress(FileNotFoundError):
                if (path := self.folder_of(night) / MATRIX).exists():
                    found[night] = path
        return found

    def point(self, night: date, finished: LakePath, version: LakePath) -> None:
        _copy_version(finished, version)
        self._write(self._folder / str(night), version)

    def point_latest(self, night: date, finished: LakePath, version: LakePath, latest: LakePath) -> None:
        """`latest` also gets a copy of each file, for those who read only one."""
        for folder in {self._folder / LATEST, latest}:
            self._write(folder, version)
        _copy_files(finished, names := _names_in(finished), latest)
        for stale in set(latest.rglob("*")) - {latest / name for name in (Path(POINTER), *names)}:
            stale.unlink()

    def _write(self, folder: LakePath, version: LakePath) -> None:
        (folder / POINTER).write_text(f"{version.relative_to(self._exports).as_posix()}\n")


def _manifest(version: LakePath) -> bytes | None:
    return (version / MANIFEST).read_bytes() if (version / MANIFEST).exists() else None


def _names_in(folder: LakePath) -> list[Path]:
    return [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]


def _copy_version(finished: LakePath, version: LakePath) -> None:
    _copy_files(finished, [name for name in _names_in(finished) if name != Path(MATRIX)], version)
    copy(finished / MATRIX, version / MATRIX)


def _copy_files(source: LakePath, names: list[Path], target: LakePath) -> None:
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        list(pool.map(lambda name: copy(source / name, target / name), names))


def _link(link: Path, target: LakePath) -> None:
    if link.exists() and not link.is_symlink():
        raise LakeError(f"{link} should be a symbolic link. Move it away, and copy lakes with `cp -a` or `rsync -a`.")
    draft = link.with_name(f".{uuid4().hex}.tmp")
    draft.symlink_to(os.path.relpath(target, link.parent))
    draft.replace(link)
    sync(link.parent)

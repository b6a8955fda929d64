"""The files that each stage has published, with their checksums. It is how damage is told from a change."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from groundswell.hashing import DIGITS
from groundswell.lake.cache import measured_once
from groundswell.lake.contracts import contract
from groundswell.lake.layout import Lake, day_of
from groundswell.lake.ledger import gated, read_own, write_own
from groundswell.paths import LakePath
from groundswell.times import midnight

TABLE = "result_files"
Entry = dict[str, Any]


class Manifest:
    """Writers hold the stage's lease."""

    def __init__(self, lake: Lake, stage: str) -> None:
        self.lake, self.stage = lake, stage
        self._file = lake.folder("streams") / TABLE / f"{stage}.parquet"

    def read(self) -> dict[LakePath, Entry]:
        return {self.lake.root / entry["path"]: entry for entry in read_own(TABLE, self._file).to_dicts()}

    def entry(self, path: LakePath, checksum: str, run_id: str | None = None) -> Entry:
        name = path.relative_to(self.lake.root)
        return {
            "path": name.as_posix(),
            "stage": self.stage,
            "table_name": name.parts[1] if name.parts[0] == "tables" else None,
            "day": midnight(day_of(path)) if path.parent.name.startswith("date=") else None,
            "name": path.stem,
            "checksum": checksum,
            "version": _version_of(path),
            "run_id": run_id,
        }

    def is_whole(self, path: LakePath) -> bool:
        return (entry := self.read().get(path)) is not None and _is_whole(path, entry)

    def update(self, changes: Mapping[LakePath, Entry | None]) -> None:
        before = self.read() if changes else {}
        after = {path: entry for path, entry in {**before, **changes}.items() if entry}
        if after != before:
            write_own(gated(self.lake, TABLE, contract(TABLE).frame(list(after.values()))).sort("path"), self._file)

    @contextmanager
    def amending(self, paths: Iterable[LakePath]) -> Iterator[None]:
        """Meanwhile the files have no entry, so a kill does not look like damage. A damaged one stays damaged."""
        known = self.read()
        whole = {path: known[path]["run_id"] for path in known.keys() & paths if _is_whole(path, known[path])}
        self.update(dict.fromkeys(whole))
        yield
        self.update({path: self.entry(path, checksum_of(path), run) for path, run in whole.items() if path.exists()})


@contextmanager
def amending(lake: Lake, paths: Iterable[LakePath]) -> Iterator[None]:
    """For all but a stage's own publication to rewrite or remove its files. The caller holds their stages' leases."""
    paths = list(paths)
    with ExitStack() as stack:
        for manifest in _manifests(lake) if paths else []:
            stack.enter_context(manifest.amending(paths))
        yield


def read_manifests(lake: Lake) -> dict[LakePath, Entry]:
    return {path: entry for manifest in _manifests(lake) for path, entry in manifest.read().items()}


def _manifests(lake: Lake) -> list[Manifest]:
    return [Manifest(lake, file.stem) for file in (lake.folder("streams") / TABLE).glob("*.parquet")]


def checksum_of(path: LakePath) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]


def checksums_of(
    lake: Lake, name: str, versions: Mapping[LakePath, str], published: Mapping[LakePath, Entry]
) -> dict[LakePath, str]:
    """A file that is as it was `published` is not read. Any other version, as in a copied lake, is read once.

    A file that its stage has just removed is left out.
    """

    def if_there(path: LakePath) -> str:
        with suppress(FileNotFoundError):
            return checksum_of(path)
        return ""

    touched = {path: own for path, own in versions.items() if published.get(path, {}).get("version") != own}
    read = measured_once(lake, name, touched, if_there) if touched else {}
    return {path: own for path in versions if (own := read[path] if path in read else published[path]["checksum"])}


def versions_of_files(files: Iterable[LakePath]) -> dict[LakePath, str]:
    versions = {}
    for path in files:
        with suppress(FileNotFoundError):
            versions[path] = _version_of(path)
    return versions


def _is_whole(path: LakePath, entry: Entry) -> bool:
    with suppress(FileNotFoundError):
        return bool(checksum_of(path) == entry["checksum"])
    return False


def _version_of(path: LakePath) -> str:
    """It changes whenever the file is written. On S3, the listing that found the file gives it."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime}"

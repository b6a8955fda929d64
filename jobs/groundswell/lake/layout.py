"""A lake's folders, and the leases and staging areas that writers use."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from groundswell.config import Settings
from groundswell.config.gates import GateSettings
from groundswell.errors import LakeError
from groundswell.lake import marker
from groundswell.lake.files import discard, replacing
from groundswell.lake.marker import FORMAT_VERSION, MARKER, OWN_FOLDERS
from groundswell.lake.s3.path import S3Path
from groundswell.lake.store import Store, store_of
from groundswell.lake.store.space import local_folder
from groundswell.paths import LakePath

__all__ = ["FORMAT_VERSION", "MARKER", "OWN_FOLDERS", "Lake", "day_of", "root_of"]

ABANDONED_AFTER = timedelta(days=2)


@dataclass(frozen=True)
class Lake:
    """One stream of a lake."""

    root: LakePath
    stream: str
    lease_wait: timedelta
    lease_expiry: timedelta
    gates: GateSettings

    @classmethod
    def open(cls, settings: Settings, *, create: bool = False) -> "Lake":
        root = root_of(settings)
        if create and not marker.is_lake(root):
            marker.create(root)
        lake = cls(root, settings.stream, settings.lake.lease_wait, settings.lake.lease_expiry, settings.gates)
        if marker.read_version(root) < FORMAT_VERSION:
            from groundswell.lake.migrations import migrate

            migrate(lake)
        if create:
            _refuse_namesake(root, settings.stream)
        return lake

    @classmethod
    def to_be(cls, settings: Settings) -> "Lake":
        """One that may not exist yet, and is then good only for staging."""
        root = root_of(settings)
        marker.require_free(root)
        return cls(root, settings.stream, settings.lake.lease_wait, settings.lake.lease_expiry, settings.gates)

    @staticmethod
    def exists(settings: Settings) -> bool:
        return marker.is_lake(root_of(settings))

    @property
    def store(self) -> Store[Any]:
        return store_of(self.root)

    def streams(self) -> list[str]:
        """Every stream that has posts or results."""
        folders = [*self.root.glob("store/*/stream=*"), *self.root.glob("streams/stream=*")]
        return sorted({folder.name.removeprefix("stream=") for folder in folders})

    def folder(self, *parts: str) -> LakePath:
        """This stream's part of a folder, such as `folder("tables", "topics")`."""
        return self.root.joinpath(*parts, f"stream={self.stream}")

    def write_gate_report(self, name: str, text: str) -> LakePath:
        with replacing(report := self.folder("gates") / name) as draft:
            draft.write_text(text)
        return report

    def lease(self, name: str, *, all_streams: bool = False) -> AbstractContextManager[None]:
        """The sole right to write `name` in this stream. It is taken back when its holder dies."""
        file = (self.root / "leases" if all_streams else self.folder("leases")) / f"{name}.lock"
        return self.store.lease(self.root, file, self.lease_wait, self.lease_expiry)

    def new_staging(self) -> LakePath:
        """An empty folder named for a new run. The caller removes it; those of dead runs are swept here."""
        oldest = _run_id(datetime.now(UTC) - ABANDONED_AFTER)
        for folder in (self.root / "staging").glob("*"):
            if folder.name < oldest:
                discard(folder)
        folder = self.root / "staging" / _run_id(datetime.now(UTC))
        with self.store.explained(self.root):
            folder.mkdir(parents=True)
        return folder

    @contextmanager
    def staging(self, *, is_local: bool = False) -> Iterator[LakePath]:
        """For one process and its tasks. If all are on this machine, which `is_local` says, S3 is spared the trips."""
        if is_local and not self.store.is_local:
            with local_folder() as parent, self.store.explained(self.root):
                (local := parent / _run_id(datetime.now(UTC))).mkdir()
                yield local
            return
        folder = self.new_staging()
        try:
            with self.store.explained(self.root):
                yield folder
        finally:
            discard(folder)


def _refuse_namesake(root: LakePath, stream: str) -> None:
    """On a file system that ignores case, such as macOS's, the two would share their folders."""
    for folder in (root / "store" / "posts").glob("stream=*"):
        if (other := folder.name.removeprefix("stream=")) != stream and other.lower() == stream.lower():
            raise LakeError(f"The lake has a stream '{other}'. Spell it that way, or choose a name unlike it.")


def root_of(settings: Settings) -> LakePath:
    address = settings.lake.address
    return address if isinstance(address, Path) else S3Path(address)


def day_of(file: LakePath) -> date:
    """The day of a file in a `date=` folder."""
    return date.fromisoformat(file.parent.name.removeprefix("date="))


def _run_id(started: datetime) -> str:
    return f"{started:%Y%m%dT%H%M%S}-{uuid4().hex[:8]}"

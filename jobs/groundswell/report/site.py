"""Keeps the report's folder up to date: makes the parts whose inputs changed, and removes what no part has."""

import re
from collections.abc import Callable, Mapping

import msgspec

from groundswell.config import Settings
from groundswell.errors import LakeError
from groundswell.hashing import digest
from groundswell.lake import Lake
from groundswell.lake.cache import read_cached, write_cached
from groundswell.lake.files import write_whole
from groundswell.paths import LakePath
from groundswell.report.inputs import Inputs

Files = Mapping[str, str | bytes]
# Only these are swept, since the folder also holds other streams' reports, and whatever else is put there.
FOLDERS = ("assets", "topics", "events", "collections", "timeline", "search", "downloads", "data_docs")
MADE_AT = re.compile(r"<time data-made.*?</time>")
SIGN = "GENERATED.txt"
NOTE = f"`groundswell report` writes the pages here, and removes any other file from: {', '.join(FOLDERS)}.\n"


class Made(msgspec.Struct):
    fingerprint: str
    inputs: list[str]
    files: list[str]
    content: str


def folder_of(lake: Lake) -> LakePath:
    return lake.root / "report" if lake.stream == Settings().stream else lake.folder("report")


class Site:
    """The caller holds the lease."""

    def __init__(self, inputs: Inputs, revision: str, *, rebuild: bool) -> None:
        self.folder = folder_of(inputs.lake)
        self.n_written = self.n_removed = 0
        self._inputs, self._revision = inputs, revision
        self._state = inputs.lake.folder("cache", "report") / "parts.json"
        saved = None if rebuild else read_cached(self._state)
        self._before = msgspec.json.decode(saved or b"{}", type=dict[str, Made])
        self._now: dict[str, Made] = {}
        self._present = {f"{name}/{path.name}" for name in FOLDERS for path in (self.folder / name).glob("*")}
        self._present |= {path.name for path in self.folder.glob("*.html")}
        if not (sign := self.folder / SIGN).exists():
            if self._present:
                raise LakeError(f"{self.folder} has files that `groundswell report` did not write. Move them away.")
            write_whole(sign, NOTE)

    @property
    def files(self) -> set[str]:
        return {name for made in self._now.values() for name in made.files}

    def part(self, name: str, make: Callable[..., Files], *given: object) -> str:
        """Calls `make(*given)`, unless they and all it read last time are the same. Returns a digest of its files."""
        made, arguments = self._before.get(name), msgspec.json.encode(given)
        if not (
            made and made.fingerprint == self._fingerprint(arguments, made.inputs) and self._present >= {*made.files}
        ):
            self._inputs.used = set()
            files = {path: data.encode() if isinstance(data, str) else data for path, data in make(*given).items()}
            for path, data in files.items():
                self._write(path, data)
            used = sorted(self._inputs.used)
            made = Made(self._fingerprint(arguments, used), used, list(files), digest(files))
        self._now[name] = made
        return made.content

    def write(self, files: Mapping[str, str]) -> None:
        """For pages that are quicker to make than to check."""
        self.part(next(iter(files)), dict, files)

    def write_dated(self, name: str, page: str) -> None:
        """For a page that says when it was made. A new time alone does not count as a change."""
        target = self.folder / name
        is_same = name in self._present and MADE_AT.sub("", target.read_text("utf-8")) == MADE_AT.sub("", page)
        write_whole(target, page)
        self._now[name] = Made("", [], [name], "")
        self.n_written += not is_same

    def finish(self, gone: str) -> None:
        """Goes by the folder, not by the record, so a page is removed even if the cache was.

        Somebody may have a link to a page, so the page `gone` takes its place.
        """
        for name in self._present - self.files:
            # Jupyter and some file servers put folders of their own beside any file.
            if "/" not in name or not (path := self.folder / name).is_file():
                continue
            if not name.endswith(".html"):
                path.unlink(missing_ok=True)
                self.n_removed += 1
            elif path.read_bytes() != gone.encode():
                write_whole(path, gone)
                self.n_removed += 1
        if self.n_written or self._now != self._before:
            write_cached(self._state, msgspec.json.encode(self._now))

    def _fingerprint(self, arguments: bytes, inputs: list[str]) -> str:
        return digest(self._revision, arguments, [self._inputs.stamp(key) for key in inputs])

    def _write(self, name: str, data: bytes) -> None:
        target = self.folder / name
        if name in self._present and target.read_bytes() == data:
            return
        if not self.n_written:
            # After a crash from here on, the record would vouch for files that have changed.
            self._state.unlink(missing_ok=True)
        write_whole(target, data)
        self.n_written += 1

"""An object or a prefix on S3. It is not a `Path`, so no call on it can reach the local disk by mistake.

S3 has no folders. One exists here while some key starts with its name, so making one does nothing.
"""

import io
import math
import os
import re
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, Any, Self

from groundswell.config.s3_address import SCHEME, S3Address
from groundswell.lake.s3.connection import client_of, explained, require_credentials
from groundswell.lake.s3.leases import confirm_leases
from groundswell.lake.s3.recent import LARGEST, recent
from groundswell.lake.s3.streams import Ranges, Upload

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import S3Store

# No folder in a lake is named so, which spares a listing when such a file is missing.
FILE_SUFFIXES = (".parquet", ".json", ".arrow", ".gz", ".draft", ".txt", ".html")
DELTA_FILE = re.compile(r"part-\d+-[0-9a-f-]{36}-c\d+\.(\w+\.)?parquet")
PART_BYTES = 16 << 20
StrPath = str | os.PathLike[str]


class S3Path(S3Address):
    _listed: "ObjectMeta | None" = None
    """What the listing that found it said, so that `stat` on the result of a glob costs no request."""

    def __fspath__(self) -> str:
        require_credentials()
        return str(self)

    def __truediv__(self, name: StrPath) -> Any:
        """An absolute name leads out of the lake, as it does from a folder."""
        joined = self.joinpath(name)
        return joined if joined.parts[0] == SCHEME else Path(name)

    def relative_to(self, other: StrPath) -> Path:  # type: ignore[override]
        return Path(PurePath(*self.parts).relative_to(PurePath(str(other))))

    def read_bytes(self) -> bytes:
        with self._reader(whole_up_to=math.inf) as file:
            return file.read()

    def read_text(self, encoding: str = "utf-8") -> str:
        return self.read_bytes().decode(encoding)

    def write_text(self, text: str, encoding: str = "utf-8") -> int:
        return self.write_bytes(text.encode(encoding))

    def write_bytes(self, data: Any) -> int:
        self.upload(io.BytesIO(data))
        return memoryview(data).nbytes

    def upload(self, file: IO[bytes]) -> None:
        """The object appears whole or not at all, also when it is sent in parts."""
        self._before_change()
        with explained(self):
            if len(start := file.read(LARGEST + 1)) <= LARGEST:
                recent.keep(str(self), self._store.put(self.key, start)["e_tag"], start)
            else:
                file.seek(0)
                self._store.put(self.key, file, chunk_size=PART_BYTES, max_concurrency=4)

    def open(self, mode: str = "r", encoding: str | None = None, newline: str | None = None) -> IO[Any]:
        if mode.strip("bt") not in ("r", "w"):
            raise io.UnsupportedOperation(f"{self} can be read or replaced, but not opened as '{mode}'.")
        file: Any = self._reader(LARGEST) if "r" in mode else Upload(self.upload)
        return file if "b" in mode else io.TextIOWrapper(file, encoding, newline=newline)

    def touch(self) -> None:
        self.write_bytes(self.read_bytes() if self.is_file() else b"")

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None:
        pass

    def rmdir(self) -> None:
        pass

    def unlink(self, missing_ok: bool = False) -> None:
        """S3 does not tell whether there was anything to remove."""
        self._before_change()
        with suppress(FileNotFoundError), explained(self):
            self._store.delete(self.key)

    def remove_tree(self) -> None:
        if keys := [path.key for path in self._files()]:
            self._before_change()
            with explained(self):
                self._store.delete(keys)

    def copy_to(self, target: "S3Path") -> None:
        """Inside the server, and within one bucket. The target changes in one step."""
        target._before_change()
        with explained(self):
            self._store.copy(self.key, target.key)

    def replace(self, target: Any) -> Self:
        moved = type(self)(str(target))
        self.copy_to(moved)
        self.unlink()
        return moved

    rename = replace

    def stat(self) -> os.stat_result:
        """S3 tells time in seconds, so the fraction comes from the ETag: new content always has a new time."""
        with explained(self):
            meta = self._listed or self._store.head(self.key)
        seconds = int(meta["last_modified"].timestamp())
        content = zlib.crc32((meta["e_tag"] or "").strip('"').encode())
        exact = {"st_mtime": float(seconds), "st_mtime_ns": seconds * 10**9 + content % 10**9}
        return os.stat_result((stat.S_IFREG | 0o644, content, 0, 1, 0, 0, meta["size"], *[seconds] * 3), exact)

    def exists(self) -> bool:
        if "=" in self.name:
            return self.is_dir() or self._is_stored()
        return self._is_stored() or (self.suffix not in FILE_SUFFIXES and self.is_dir())

    def is_file(self) -> bool:
        return self._listed is not None or self._is_stored()

    def is_dir(self) -> bool:
        return self._listed is None and next(self._files(), None) is not None

    def iterdir(self) -> Iterator[Self]:
        with explained(self):
            found = self._store.list_with_delimiter(self.key)
        yield from (type(self)(SCHEME, self.bucket, key) for key in found["common_prefixes"])
        yield from (self._found(meta) for meta in found["objects"] if meta["path"] != self.key)

    def glob(self, pattern: str) -> Iterator[Self]:
        """Below the top level, a pattern with `**` or a suffix finds files only, which one listing can do."""
        parts = PurePath(pattern).parts
        fixed = list(takewhile(lambda part: not set(part) & set("*?["), parts[:-1]))
        folder, rest = self.joinpath(*fixed), parts[len(fixed) :]
        if "**" in rest or (len(rest) > 1 and "." in rest[-1]):
            yield from (path for path in folder._files() if _matches(path.parts[len(folder.parts) :], rest))
            return
        for path in folder.iterdir():
            if fnmatchcase(path.name, rest[0]):
                yield from path.glob("/".join(rest[1:])) if rest[1:] else [path]

    def rglob(self, pattern: str) -> Iterator[Self]:
        return self.glob(f"**/{pattern}")

    def file_of_size(self, name: str, size: int, modified: datetime) -> Self:
        """A file in this folder that is known from another record than a listing, such as Delta's log."""
        key = self.joinpath(name).key
        return self._found({"path": key, "size": size, "last_modified": modified, "e_tag": None, "version": None})

    @property
    def listed_size(self) -> float:
        """Infinite if finding it out would take a request."""
        return self._listed["size"] if self._listed else math.inf

    def files_after(self, name: str) -> Iterator[Self]:
        """The files in this folder whose names sort after `name`."""
        return self._files(self.joinpath(name).key)

    @property
    def _store(self) -> "S3Store":
        return client_of(self.bucket)

    def _reader(self, whole_up_to: float) -> IO[bytes]:
        """A small object costs one request at most. Of a large one, only the ranges that are read are fetched."""
        # Delta never writes a data file twice, so its name is its version.
        named = self.name if DELTA_FILE.fullmatch(self.name) else None
        if (content := recent.get(str(self), named or (self._listed and self._listed["e_tag"]) or None)) is not None:
            return io.BytesIO(content)
        with explained(self):
            answer = self._store.get(self.key)
            if (meta := answer.meta)["size"] <= whole_up_to:
                return io.BytesIO(recent.keep(str(self), named or meta["e_tag"], bytes(answer.bytes())))
        return io.BufferedReader(Ranges(self, meta["size"], meta["e_tag"]))

    def _is_stored(self) -> bool:
        with suppress(FileNotFoundError), explained(self):
            return bool(self.key and self._store.head(self.key))
        return False

    def _files(self, after: str | None = None) -> Iterator[Self]:
        pages = self._store.list(self.key, offset=after, chunk_size=1000)
        while True:
            with explained(self):
                page = next(pages, None)
            if page is None:
                return
            yield from (self._found(meta) for meta in page if meta["path"] != self.key)

    def _found(self, meta: "ObjectMeta") -> Self:
        path = type(self)(SCHEME, self.bucket, meta["path"])
        path._listed = meta
        return path

    def _before_change(self) -> None:
        self._listed = None
        recent.drop(str(self))
        confirm_leases(self)


def _matches(names: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern:
        return not names
    if pattern[0] == "**":
        return any(_matches(names[skipped:], pattern[1:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])

"""A lake in a folder. obstore never syncs a local file, so with it a power cut could empty a published one."""

import glob
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from groundswell.lake.store.base import Store, busy, pause, rows_of_stream
from groundswell.lake.store.space import told_if_full
from groundswell.paths import LakePath

if TYPE_CHECKING:
    from deltalake import DeltaTable
    from duckdb import DuckDBPyConnection

# A file system commits those that wait together in one write.
SYNCS_AT_ONCE = 16
POLL_SECONDS = 0.05


class FolderStore(Store[Path]):
    is_local = True

    def require_fit(self, root: Path) -> None:
        """Any folder will do."""

    def explained(self, root: Path) -> AbstractContextManager[None]:
        return told_if_full(root)

    @contextmanager
    def lease(self, root: Path, file: Path, wait: timedelta, expiry: timedelta) -> Iterator[None]:
        lock, deadline = FileLock(file, timeout=0), time.monotonic() + wait.total_seconds()
        with told_if_full(root):
            while not lock.is_locked:
                try:
                    lock.acquire()
                except Timeout:
                    if time.monotonic() >= deadline or not pause(POLL_SECONDS):
                        raise busy(file) from None
            try:
                yield
            finally:
                lock.release()

    @contextmanager
    def replacing(self, target: Path, *, is_durable: bool = True) -> Iterator[Path]:
        draft = target.with_name(f".{uuid4().hex}.tmp")
        try:
            with told_if_full(target.parent):
                target.parent.mkdir(parents=True, exist_ok=True)
                yield draft
                if is_durable:
                    sync(draft)
                self.put_in_place(draft, target)
        except BaseException:
            with suppress(FileNotFoundError, NotADirectoryError):
                draft.unlink()
            raise

    def make_durable(self, files: Sequence[LakePath]) -> None:
        with ThreadPoolExecutor(SYNCS_AT_ONCE) as pool:
            list(pool.map(sync, files))

    def put_in_place(self, finished: LakePath, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(finished).replace(target)

    def copy(self, source: LakePath, target: Path) -> None:
        with source.open("rb") as file, self.replacing(target) as draft, draft.open("wb") as written:
            shutil.copyfileobj(file, written)

    def borrow(self, cached: Path, twin: LakePath, fresh_for: timedelta) -> None:
        Path(twin).hardlink_to(cached)
        twin.touch()

    def remove_tree(self, folder: Path) -> None:
        shutil.rmtree(folder)

    def discard(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)

    def begin(self, path: Path) -> IO[bytes]:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        sync(path.parent)
        return file

    def save(self, file: IO[bytes], path: Path) -> None:
        os.fsync(file.fileno())

    def arrays(self, files: Sequence[Path]) -> Callable[[Path], NDArray[np.uint64]]:
        return lambda path: np.asarray(np.load(path, mmap_mode="r"))

    def for_pyarrow(self, path: Path) -> AbstractContextManager[Path]:
        return nullcontext(path)

    def for_polars(self, files: Sequence[Path]) -> list[str]:
        return list(map(os.fspath, files))

    def for_duckdb(self, database: "DuckDBPyConnection") -> Callable[[Path], str]:
        return lambda path: glob.escape(str(path))

    def delta_table(self, path: Path) -> "DeltaTable | None":
        from deltalake import DeltaTable

        return DeltaTable(path) if DeltaTable.is_deltatable(str(path)) else None

    def delta_files(self, path: Path, stream: str) -> tuple[int, list[Path]]:
        version, live = self._live(path)
        return version, [path / name for (name,) in rows_of_stream(live, stream, "path")]

    def delta_target(self, path: Path) -> dict[str, Any]:
        return {"table_or_uri": path}

    def delta_commit(self, path: Path) -> dict[str, Any]:
        return {}


def sync(path: LakePath) -> None:
    """Returns once a file's bytes, or a folder's names, are on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

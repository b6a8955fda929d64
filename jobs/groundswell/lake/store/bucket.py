"""A lake on S3, through obstore. A put is whole or nothing, and each request is dear."""

import io
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.errors import LakeError
from groundswell.lake.s3.connection import delta_options, told_plainly
from groundswell.lake.s3.delta_log import has_log, remembered
from groundswell.lake.s3.leases import Lease, confirm_leases, require_conditional_puts
from groundswell.lake.s3.path import S3Path
from groundswell.lake.s3.recent import LARGEST, TOTAL_BYTES
from groundswell.lake.store.base import Store, busy, pause, rows_of_stream
from groundswell.lake.store.space import local_folder
from groundswell.paths import LakePath

if TYPE_CHECKING:
    from deltalake import DeltaTable
    from duckdb import DuckDBPyConnection

REQUESTS_AT_ONCE = 8
# Each commit since the last checkpoint costs a request whenever a table is opened.
DELTA_CONFIGURATION = {"delta.checkpointInterval": "10"}


class BucketStore(Store[S3Path]):
    is_local = False

    def __init__(self) -> None:
        self._arrays: dict[S3Path, NDArray[np.uint64]] = {}

    def require_fit(self, root: S3Path) -> None:
        require_conditional_puts(root)

    def explained(self, root: S3Path) -> AbstractContextManager[None]:
        return told_plainly(root)

    @contextmanager
    def lease(self, root: S3Path, file: S3Path, wait: timedelta, expiry: timedelta) -> Iterator[None]:
        if not (lease := Lease(root, file, expiry)).acquire(wait, pause):
            raise busy(file)
        with lease.kept(), told_plainly(root):
            yield

    @contextmanager
    def replacing(self, target: S3Path, *, is_durable: bool = True) -> Iterator[Path]:
        with local_folder() as folder:
            yield folder / "draft.tmp"
            self.copy(folder / "draft.tmp", target)

    def make_durable(self, files: Sequence[LakePath]) -> None:
        """Every put is."""

    def put_in_place(self, finished: LakePath, target: S3Path) -> None:
        self.copy(finished, target)
        finished.unlink()

    def copy(self, source: LakePath, target: S3Path) -> None:
        if isinstance(source, S3Path):
            source.copy_to(target)
        else:
            with source.open("rb") as file:
                target.upload(file)

    def borrow(self, cached: S3Path, twin: LakePath, fresh_for: timedelta) -> None:
        """Only a new put gives an object a new time."""
        twin.write_bytes(content := cached.read_bytes())
        if cached.stat().st_mtime < time.time() - fresh_for.total_seconds():
            cached.write_bytes(content)

    def remove_tree(self, folder: S3Path) -> None:
        folder.remove_tree()

    def discard(self, folder: S3Path) -> None:
        with suppress(LakeError):
            folder.remove_tree()

    def begin(self, path: S3Path) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def save(self, file: IO[bytes], path: S3Path) -> None:
        file.seek(0)
        try:
            path.upload(file)
        finally:
            file.seek(0, io.SEEK_END)
        file.close()

    def arrays(self, files: Sequence[S3Path]) -> Callable[[S3Path], NDArray[np.uint64]]:
        """Those of the last call are kept."""
        kept = self._arrays = {path: self._arrays[path] for path in files if path in self._arrays}

        def read(path: S3Path) -> NDArray[np.uint64]:
            if path not in kept:
                kept[path] = np.load(io.BytesIO(path.read_bytes()))
            return kept[path]

        return read

    def for_pyarrow(self, path: S3Path) -> IO[bytes]:
        """Given a URL, PyArrow would use an S3 client of its own, which asks AWS for the bucket's region."""
        return path.open("rb")

    def for_polars(self, files: Sequence[S3Path]) -> list[str] | list[bytes]:
        """Polars takes several requests for each file of each scan, so a few small ones are fetched whole, and once."""
        sizes = [path.listed_size for path in files]
        if max(sizes) > LARGEST or sum(sizes) > TOTAL_BYTES / 4:
            return list(map(os.fspath, files))
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            return list(pool.map(S3Path.read_bytes, files))

    def for_duckdb(self, database: "DuckDBPyConnection") -> Callable[[S3Path], str]:
        from groundswell.lake.s3.duckdb_files import S3Files

        return S3Files.given_to(database).address

    def delta_table(self, path: S3Path) -> "DeltaTable | None":
        from deltalake import DeltaTable
        from deltalake.exceptions import TableNotFoundError

        with told_plainly(path), suppress(TableNotFoundError):
            return DeltaTable(str(path), storage_options=delta_options()) if has_log(path) else None
        return None

    def delta_files(self, path: S3Path, stream: str) -> tuple[int, list[S3Path]]:
        version, live = remembered(path, partial(self._live, path))
        written = pl.col("modification_time").cast(pl.Datetime("ms", "UTC"))
        return version, [path.file_of_size(*row) for row in rows_of_stream(live, stream, "path", "size_bytes", written)]

    def delta_target(self, path: S3Path) -> dict[str, Any]:
        if table := self.delta_table(path):
            return {"table_or_uri": table}
        return {"table_or_uri": str(path), "storage_options": delta_options(), "configuration": DELTA_CONFIGURATION}

    def delta_commit(self, path: S3Path) -> dict[str, Any]:
        """A commit that finds another in its place has lost its lease meanwhile, and must not try again."""
        from deltalake import CommitProperties

        confirm_leases(path)
        return {"commit_properties": CommitProperties(max_commit_retries=0)}

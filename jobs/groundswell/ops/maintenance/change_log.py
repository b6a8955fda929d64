"""What maintenance did, or would do. Every change is recorded here first, which is what makes a dry run exact."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import polars as pl
from zstandard import ZstdError

from groundswell.errors import GroundswellError
from groundswell.lake import Lake
from groundswell.lake.ledger import UNREADABLE
from groundswell.lake.s3.connection import OutageError
from groundswell.lake.store.space import DiskFullError
from groundswell.paths import LakePath

CHORES = pl.Schema({**dict.fromkeys(["stream", "action", "path"], pl.String), "n": pl.Int64, "bytes": pl.Int64})
# What each action's `n` counts.
ACTIONS = {
    "forget": "post",
    "erase": "row",
    "redact": "record",
    "recompute": "stream",
    "undo": "ingest",
    "seal": "stream",
    "expire": "post",
    "compact": "file",
    "remove": "file",
}


@dataclass
class ChangeLog:
    dry_run: bool
    remarks: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    n_failures: int = 0
    _has_storage_failed: bool = False
    _chores: list[tuple[str | None, str, str, int, int | None]] = field(default_factory=list)

    def record(self, lake: Lake, action: str, path: LakePath, n: int = 1, n_bytes: int | None = None) -> bool:
        """True if the caller is to go ahead: there is something to do, and this is no dry run."""
        if n:
            name = path.relative_to(lake.root)
            stream = next((part.removeprefix("stream=") for part in name.parts if part.startswith("stream=")), None)
            self._chores.append((stream, action, name.as_posix(), n, n_bytes))
        return bool(n) and not self.dry_run

    def remove(self, lake: Lake, files: Iterable[LakePath]) -> None:
        for path in files:
            with suppress(FileNotFoundError):
                if self.record(lake, "remove", path, n_bytes=path.stat().st_size):
                    path.unlink()

    @contextmanager
    def catching(self, what: str) -> Iterator[None]:
        """One stream's failure must not keep another's deleted posts on disk."""
        try:
            yield
        except GroundswellError as error:
            self.n_failures += 1
            # A later step may yet free space, or find the server back. One that does not has nothing new to say.
            is_of_storage = isinstance(error, DiskFullError | OutageError)
            if not (is_of_storage and self._has_storage_failed):
                self.errors.append(f"{what}: {error}")
            self._has_storage_failed |= is_of_storage

    @contextmanager
    def reading(self, lake: Lake, path: LakePath) -> Iterator[None]:
        """A damaged result that no run can rebuild must not keep a deleted post in all the other files."""
        try:
            yield
        except FileNotFoundError:  # A run has removed it since it was listed.
            pass
        except (*UNREADABLE, ZstdError):
            self.n_failures += 1
            name = path.relative_to(lake.root).as_posix()
            if (error := f"{name} cannot be read, so nothing was erased from it.") not in self.errors:
                self.errors.append(error)

    def chores(self) -> pl.DataFrame:
        """A row for each action on a file or a table's folder, in order."""
        return pl.DataFrame(self._chores, CHORES, orient="row")

    def summary(self) -> pl.DataFrame:
        """A row for each action on a table, or on another part of the lake. Routine work on the store is summed."""
        path = pl.col("path").str.replace(r"/stream=.*|/\.[^/]*$", "")
        part = (
            pl.when(path.str.contains("/_delta_log"))
            .then(pl.lit("store/*/_delta_log"))
            .when(path.str.starts_with("store/"), pl.col("action").is_in(["compact", "remove"]))
            .then(pl.lit("store/*"))
            .otherwise(path.str.replace("^staging/.*", "staging"))
        )
        summed = self.chores().group_by("stream", "action", part=part, maintain_order=True)
        return summed.agg(
            pl.col("n").sum(),
            unit=pl.col("action").first().replace_strict(ACTIONS, return_dtype=pl.String) + "s",
            kB=pl.when(pl.col("bytes").count() > 0).then((pl.col("bytes").sum() + 999) // 1000),
        )

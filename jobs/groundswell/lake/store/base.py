"""What a lake asks of its storage, beyond the reading and listing that every path does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path
from threading import Event
from typing import IO, TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.errors import LakeError
from groundswell.paths import LakePath

if TYPE_CHECKING:
    from deltalake import DeltaTable
    from duckdb import DuckDBPyConnection

Own = TypeVar("Own", bound=LakePath)

stop_signal: ContextVar[Event] = ContextVar("stop_signal")
"""For a thread that Ctrl-C does not reach. Once it is set, the thread no longer waits for a lease."""


class Store(ABC, Generic[Own]):
    """A reader sees the old file or the new one, and never a part."""

    is_local: ClassVar[bool]
    """Whether it has real folders and links, and a file costs no request."""

    @abstractmethod
    def require_fit(self, root: Own) -> None:
        """Refuses a place where a lake would not be safe."""

    @abstractmethod
    def explained(self, root: Own) -> AbstractContextManager[None]:
        """Turns a full disk or an outage into one plain line, whichever library met it."""

    @abstractmethod
    def lease(self, root: Own, file: Own, wait: timedelta, expiry: timedelta) -> AbstractContextManager[None]:
        """The sole right that `file` stands for. It is taken back when its holder dies."""

    @abstractmethod
    def replacing(self, target: Own, *, is_durable: bool = True) -> AbstractContextManager[Path]:
        """Yields a local path to write, which then takes the place of `target`. Globs do not see it meanwhile."""

    @abstractmethod
    def make_durable(self, files: Sequence[LakePath]) -> None:
        """Returns once they would outlive a power cut in their new place. Many at once take little longer than one."""

    @abstractmethod
    def put_in_place(self, finished: LakePath, target: Own) -> None:
        """Moves a durable file of the same lake, or of this machine."""

    @abstractmethod
    def copy(self, source: LakePath, target: Own) -> None: ...

    @abstractmethod
    def borrow(self, cached: Own, twin: LakePath, fresh_for: timedelta) -> None:
        """Makes a twin that outlives `cached`, and keeps the time of `cached` younger than `fresh_for`."""

    @abstractmethod
    def remove_tree(self, folder: Own) -> None: ...

    @abstractmethod
    def discard(self, folder: Own) -> None:
        """Removes what it can."""

    @abstractmethod
    def begin(self, path: Own) -> IO[bytes]:
        """A new file, to append to."""

    @abstractmethod
    def save(self, file: IO[bytes], path: Own) -> None:
        """Returns once what was appended is stored for good. A store whose files cannot grow also closes it."""

    @abstractmethod
    def arrays(self, files: Sequence[Own]) -> Callable[[Own], NDArray[np.uint64]]:
        """A reader for these .npy files, which never change. It is cheap to call again."""

    @abstractmethod
    def for_pyarrow(self, path: Own) -> AbstractContextManager[Path | IO[bytes]]: ...

    @abstractmethod
    def for_polars(self, files: Sequence[Own]) -> list[str] | list[bytes]: ...

    @abstractmethod
    def for_duckdb(self, database: "DuckDBPyConnection") -> Callable[[Own], str]: ...

    @abstractmethod
    def delta_table(self, path: Own) -> "DeltaTable | None":
        """None if nothing was ever written there."""

    @abstractmethod
    def delta_files(self, path: Own, stream: str) -> tuple[int, list[Own]]:
        """The table's version, and one stream's live files."""

    @abstractmethod
    def delta_target(self, path: Own) -> dict[str, Any]:
        """What a write to Delta must be told of the place."""

    @abstractmethod
    def delta_commit(self, path: Own) -> dict[str, Any]:
        """What a commit must be told. Ask just before it."""

    def _live(self, path: Own) -> tuple[int, pl.DataFrame]:
        table = self.delta_table(path)
        return (table.version(), pl.DataFrame(table.get_add_actions(flatten=True))) if table else (-1, pl.DataFrame())


def rows_of_stream(live: pl.DataFrame, stream: str, *columns: str | pl.Expr) -> list[tuple[Any, ...]]:
    if live.is_empty():
        return []
    return live.filter(pl.col("partition.stream") == stream).sort("path").select(columns).rows()


def pause(seconds: float) -> bool:
    """Between two tries at a lease. Returns whether to try again."""
    return not stop_signal.get(Event()).wait(seconds)


def busy(file: LakePath) -> LakeError:
    return LakeError(f"Another process is writing {file.stem}. Try again, or raise lake.lease_wait.")

"""Saved states of tracking, from which a replay starts. They thin out with age, so a lake keeps a few dozen."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import polars as pl
import zstandard
from msgspec import msgpack

from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.stages.events.method.state import State

# Raise this when a release changes what tracking gives or a checkpoint holds. It then starts from the first window.
REVISION = 2
THINNING = 4


def pack(state: State) -> bytes:
    return zstandard.compress(msgpack.encode(state, enc_hook=_plain), 1)


def unpack(packed: bytes) -> State:
    """No bytes are the state of a stream that has just begun."""
    return msgpack.decode(zstandard.decompress(packed), type=State, dec_hook=_rich) if packed else State()


def _plain(value: Any) -> object:
    if isinstance(value, pl.DataFrame):
        return value.write_ipc(None).getvalue()
    return [value.dtype.str, value.tobytes()] if isinstance(value, np.ndarray) else value.item()


def _rich(kind: type, value: Any) -> object:
    if (get_origin(kind) or kind) is pl.DataFrame:
        return pl.read_ipc(value)
    return np.frombuffer(value[1], value[0]).copy()


def boundaries(end: int) -> set[int]:
    """The checkpoints to keep once every window before `end` is done. None that is dropped is wanted again."""
    return {(end // size - back) * size for size in (THINNING**power for power in range(12)) for back in (0, 1, 2)}


@dataclass(frozen=True)
class Checkpoints:
    """The one named for a window holds the state after every earlier window."""

    lake: Lake

    def latest(self, at_most: int) -> int | None:
        return max((window for window in self._windows() if window <= at_most), default=None)

    def load(self, window: int | None) -> State:
        return unpack(b"" if window is None else self._file(window).read_bytes())

    def save(self, window: int, packed: bytes) -> None:
        with replacing(self._file(window)) as draft:
            draft.write_bytes(packed)

    def drop_after(self, window: int | None) -> None:
        self.keep_only({each for each in self._windows() if window is not None and each <= window})

    def keep_only(self, wanted: set[int]) -> None:
        for window in sorted(set(self._windows()) - wanted, reverse=True):
            self._file(window).unlink()

    @property
    def _folder(self) -> Path:
        return self.lake.folder("store", "event_checkpoints")

    def _file(self, window: int) -> Path:
        return self._folder / f"{window}.v{REVISION}"

    def _windows(self) -> list[int]:
        return [int(path.stem) for path in self._folder.glob(f"*.v{REVISION}")]

"""Saved states of tracking, from which a replay starts. They thin out with age, so a lake keeps a few dozen."""

from typing import Any, get_origin

import numpy as np
import polars as pl
import zstandard
from msgspec import msgpack

from groundswell.lake import Lake
from groundswell.runtime.checkpoints import Checkpoints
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


def checkpoints_of(lake: Lake) -> Checkpoints:
    return Checkpoints(lake.folder("store", "event_checkpoints"), "", f".v{REVISION}")


def load(lake: Lake, window: int | None) -> State:
    return unpack(b"" if window is None else checkpoints_of(lake).file(window).read_bytes())

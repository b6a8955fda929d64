"""Bulk data that one task leaves in staging for another. A frame is an Arrow file, which Polars can also scan."""

import pickle
from os import fspath
from typing import Any
from uuid import uuid4

import polars as pl

from groundswell.lake.store import store_of
from groundswell.paths import LakePath

ARROW = b"ARROW1"


def spill(value: object, folder: LakePath, *, is_packed: bool = False) -> LakePath:
    """Under a new name. A packed frame takes a little more time and far less room, and may be part of a larger one."""
    spill_as(value, path := folder / uuid4().hex, is_packed=is_packed)
    return path


def spill_as(value: object, path: LakePath, *, is_packed: bool = False) -> None:
    """The file appears whole, since Spark may run two attempts of a task at once. It need not outlive a power cut."""
    store = store_of(path)
    with store.replacing(path, is_durable=False) as draft:
        if isinstance(value, pl.DataFrame) and is_packed:
            value.write_ipc(draft, compression="lz4", compat_level=pl.CompatLevel.oldest())
        elif isinstance(value, pl.DataFrame | pl.LazyFrame):
            value.lazy().sink_ipc(draft, compression="lz4" if is_packed or not store.is_local else "uncompressed")
        else:
            with draft.open("wb") as file:
                pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def spilled(path: LakePath) -> Any:
    with path.open("rb") as file:
        is_frame = file.read(len(ARROW)) == ARROW
        file.seek(0)
        return pl.read_ipc(file) if is_frame else pickle.load(file)


def scan_spilled(*frames: LakePath) -> pl.LazyFrame:
    return pl.scan_ipc(list(map(fspath, frames)), glob=False, hive_partitioning=False)

"""The store's commonest calls, for code that has only a path."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import groupby
from pathlib import Path
from typing import IO, Literal

import polars as pl

from groundswell.lake.store import store_of
from groundswell.paths import LakePath


def replacing(target: LakePath, *, is_durable: bool = True) -> AbstractContextManager[Path]:
    return store_of(target).replacing(target, is_durable=is_durable)


def write_whole(target: LakePath, content: bytes | str) -> None:
    with replacing(target) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def put_in_place(finished: LakePath, target: LakePath) -> None:
    store_of(target).put_in_place(finished, target)


def copy(source: LakePath, target: LakePath) -> None:
    store_of(target).copy(source, target)


def remove_tree(folder: LakePath) -> None:
    store_of(folder).remove_tree(folder)


def discard(folder: LakePath) -> None:
    store_of(folder).discard(folder)


def for_pyarrow(path: LakePath) -> AbstractContextManager[Path | IO[bytes]]:
    return store_of(path).for_pyarrow(path)


def scan_parquet(files: Sequence[LakePath], schema: pl.Schema | None = None) -> pl.LazyFrame:
    """In order. With a `schema`, there may be no files, and a column that a file lacks is null.

    Some may be on S3 while others wait in a local staging folder, which one scan cannot read together.
    """
    missing: Literal["insert", "raise"] = "insert" if schema else "raise"
    scans = [
        pl.scan_parquet(
            store.for_polars(list(own)), schema=schema, missing_columns=missing, glob=False, hive_partitioning=False
        )
        for store, own in groupby(files, store_of)
    ]
    return pl.concat(scans) if scans else pl.LazyFrame(schema=schema)

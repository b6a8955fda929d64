"""Saved work that can be done again. A file that is missing or damaged reads as absent."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

import zstandard

from groundswell.errors import LakeError
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.paths import LakePath

Value = TypeVar("Value", str, int)


def read_cached(path: LakePath) -> bytes | None:
    with suppress(FileNotFoundError, zstandard.ZstdError):
        # Unlike `decompress`, this does not trust the size that a damaged header gives.
        reader = zstandard.ZstdDecompressor().decompressobj()
        content = reader.decompress(path.read_bytes())
        return content if reader.eof else None
    return None


def write_cached(path: LakePath, content: bytes) -> None:
    """A failure is ignored, since the user may only be allowed to read."""
    with suppress(OSError, LakeError), replacing(path, is_durable=False) as draft:
        draft.write_bytes(zstandard.ZstdCompressor(1, write_checksum=True).compress(content))


def measured_once(
    lake: Lake, name: str, versions: Mapping[LakePath, str], measure: Callable[[LakePath], Value]
) -> dict[LakePath, Value]:
    """`measure` of each file, which is called only if the file's version is not as it was last time."""
    return measured_together(lake, name, versions, lambda paths: map(measure, paths))


def measured_together(
    lake: Lake, name: str, versions: Mapping[LakePath, str], measure: Callable[[list[LakePath]], Iterable[Value]]
) -> dict[LakePath, Value]:
    """The same, with one call for all that have changed."""
    cached = lake.folder("cache", "fingerprints") / f"{name}.zst"
    known = json.loads(read_cached(cached) or "{}")
    keys = {path: f"{path.relative_to(lake.root)} {version}" for path, version in versions.items()}
    new = [path for path, key in keys.items() if key not in known]
    found = known | (dict(zip(map(keys.get, new), measure(new), strict=True)) if new else {})
    if (seen := {key: found[key] for key in keys.values()}) != known:
        write_cached(cached, json.dumps(seen).encode())
    return {path: seen[key] for path, key in keys.items()}

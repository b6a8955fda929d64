"""Keeps what is slow to make from installed data, such as the gazetteer. Nothing from a lake belongs here."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4
from zlib import crc32

from groundswell.hashing import digest


def built_once(name: str, build: Callable[[], bytes], *modules: str) -> bytes:
    """It is built again when the source of one of the `modules` changes. For a library, name the one with its version.

    A cache that is damaged, or cannot be written, only costs time.
    """
    sources = [Path(str(spec.origin)).read_bytes() for spec in map(find_spec, modules) if spec]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "groundswell")  # noqa: PTH111
    path = folder / f"{name}-{digest(sys.version_info[:2], *map(crc32, sources))}"
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:4] == crc32(content := stored[4:]).to_bytes(4):
            return content
    content, draft = build(), folder / f"{uuid4().hex}.draft"
    # With no home folder, the path is relative.
    if folder.is_absolute():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(crc32(content).to_bytes(4) + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    return content

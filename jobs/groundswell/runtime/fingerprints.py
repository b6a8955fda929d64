"""Fingerprints of posts and of result files, by their content. A copied or restored lake so has nothing to compute."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from groundswell.errors import LakeError
from groundswell.hashing import DIGITS
from groundswell.lake import Lake
from groundswell.lake.contents import versions_by_folder
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import replacing
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import Stream


def of_files(lake: Lake, table: str) -> dict[Path, str]:
    """Oldest first. A file whose size and time are as before is not read again."""
    cached = lake.folder("cache", "fingerprints") / f"{table}.json"
    known: dict[str, str] = json.loads(cached.read_bytes()) if cached.exists() else {}
    seen, found = {}, {}
    for path in ResultTable(lake, table).files():
        with suppress(FileNotFoundError):  # Its own stage has removed it since it was listed.
            status = path.stat()
            version = f"{path.parent.name}/{path.name} {status.st_size} {status.st_mtime_ns}"
            found[path] = seen[version] = known.get(version) or _of_content(path)
    if seen != known:
        # `profile` asks too, and its user may only be allowed to read.
        with suppress(OSError, LakeError), replacing(cached) as draft:
            draft.write_text(json.dumps(seen))
    return found


def by_day(lake: Lake, table: str) -> dict[date, list[str]]:
    days = defaultdict(list)
    for path, fingerprint in of_files(lake, table).items():
        days[day_of(path)].append(fingerprint)
    return dict(days)


def of_posts(stream: Stream, files: Sequence[Path] | None = None) -> dict[date, str]:
    """For each day with posts, of the newest snapshot or of its `files`. An expired day keeps the one it had."""
    stored, seal = StoreTable(stream.posts_lake, "posts"), read_seal(stream.lake)
    files = stored.files() if files is None else files
    versions = versions_by_folder(stored, files)
    days = {day_of(path): versions[path.parent.name] for path in files} | (seal.post_days if seal else {})
    return dict(sorted(days.items()))


def _of_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]

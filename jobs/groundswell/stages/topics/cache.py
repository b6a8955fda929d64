"""Keeps recent windows' counts, so that adding an hour does not count its whole look-back again.

A file's name holds its windows and a fingerprint of their posts and settings, so a stale file is never mistaken for a
fresh one. In the cache it also holds a checksum, so a damaged file is counted again. Runs work on hard links, or from
S3 on copies, in their own staging folder, so tidying cannot disturb them.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from groundswell.lake import Lake
from groundswell.lake.files import put_in_place
from groundswell.lake.manifests import checksum_of
from groundswell.lake.store import store_of
from groundswell.lake.streams import Stream
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.stages.topics.batches import CountsFile, Kind
from groundswell.stages.topics.method.seed_tags import seed_reach
from groundswell.times import Ints

# Raise this when a release changes what tagging or counting gives for the same posts and settings.
COUNTING_REVISION = 2
UNUSED_SECONDS = 86_400


@dataclass(frozen=True)
class CountsCache:
    stream: Stream
    timeline: Timeline

    def name(self, kind: Kind, first: int, last: int) -> str:
        earliest = first - seed_reach(self.stream.settings.topics)
        posts = self.timeline.fingerprints(np.array([earliest]), np.array([last]))[0]
        return f"{first}_{last}_{posts:x}_{self.stream.pin.digest}_{COUNTING_REVISION}.{kind}"

    def borrow(self, kind: Kind, windows: Ints, into: LakePath) -> tuple[list[CountsFile], Ints]:
        """Fresh files that cover some of the sorted `windows`, once each, and the windows still to count."""
        borrowed, is_missing = [], np.ones(len(windows), bool)
        for path, first, last in self._fresh(kind):
            start, end = np.searchsorted(windows, [first, last + 1])
            covered = start + np.flatnonzero(is_missing[start:end])
            if len(covered) and _link(path, link := into / self.name(kind, first, last)):
                is_missing[covered] = False
                runs = np.split(windows[covered], np.flatnonzero(np.diff(windows[covered]) > 1) + 1)
                borrowed += [CountsFile(link, int(run[0]), int(run[-1])) for run in runs]
        return borrowed, windows[is_missing]

    def _fresh(self, kind: Kind) -> Iterator[tuple[LakePath, int, int]]:
        """Removes, on the way, the files that are stale or have long gone unused."""
        for path in sorted(self.stream.lake.folder("cache", "counts").glob(f"*.{kind}")):
            first, last = map(int, path.name.split("_")[:2])
            if _plain_name(path) == self.name(kind, first, last) and not self.stream.forced:
                yield path, first, last
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime > time.time() - UNUSED_SECONDS:
                        continue
            path.unlink(missing_ok=True)


def keep_counts(lake: Lake, files: list[LakePath]) -> None:
    for path in files:
        with suppress(FileNotFoundError):  # A retried publication has moved it already.
            put_in_place(path, lake.folder("cache", "counts") / _checked_name(path))


def _link(cached: LakePath, link: LakePath) -> bool:
    try:
        store_of(cached).borrow(cached, link, timedelta(seconds=UNUSED_SECONDS / 2))
    except OSError:  # Another run removed it, or the file system has no hard links.
        return False
    if _checked_name(link) == cached.name:
        return True
    for path in (link, cached):
        path.unlink(missing_ok=True)
    return False


def _checked_name(path: LakePath) -> str:
    return f"{path.stem}-{checksum_of(path)}{path.suffix}"


def _plain_name(cached: LakePath) -> str:
    return cached.stem.rpartition("-")[0] + cached.suffix

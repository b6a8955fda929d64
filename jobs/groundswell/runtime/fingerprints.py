"""Fingerprints of posts and of result files, by their content. A copied or restored lake so has nothing to compute."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from groundswell.lake import Lake
from groundswell.lake.contents import versions_by_folder
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.manifests import checksums_of, versions_of_files
from groundswell.lake.results import ResultTable
from groundswell.lake.seal import read_seal
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath


def of_files(lake: Lake, table: str) -> dict[LakePath, str]:
    """Oldest first. A file whose size and time are as before is not read again."""
    return checksums_of(lake, table, versions_of_files(ResultTable(lake, table).files()), {})


def by_day(lake: Lake, table: str) -> dict[date, list[str]]:
    days = defaultdict(list)
    for path, fingerprint in of_files(lake, table).items():
        days[day_of(path)].append(fingerprint)
    return dict(days)


def of_posts(stream: Stream, files: Sequence[LakePath] | None = None) -> dict[date, str]:
    """For each day with posts, of the newest snapshot or of its `files`. An expired day keeps the one it had."""
    stored, seal = StoreTable(stream.posts_lake, "posts"), read_seal(stream.lake)
    files = stored.files() if files is None else files
    versions = versions_by_folder(stored, files)
    days = {day_of(path): versions[path.parent.name] for path in files} | (seal.post_days if seal else {})
    return dict(sorted(days.items()))

"""Erases from WARC files, leaving every record at its offset."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import IO

import polars as pl

from groundswell.crawl.journal import entries
from groundswell.errors import InputError, LakeError
from groundswell.lake import Lake
from groundswell.lake.cache import read_cached, write_cached
from groundswell.lake.files import replacing
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.warc_records import own_mapping, replacement, subjects_of
from groundswell.paths import LakePath
from groundswell.sources.records.erasing import SUBJECTS, Read, Subject, service_rules
from groundswell.warc.reader import CutArchiveError, read_archive
from groundswell.warc.writer import OWN_FILES

# A row for each subject of each record. One with no `length` says where the file's whole records end.
INDEX = pl.Schema({"file": pl.String(), **dict.fromkeys(["size", "offset", "length"], pl.Int64()), **SUBJECTS})
# Raised when a record is found to tell of more than before.
INDEX_REVISION = 2
PIECE = 1 << 20
Reads = dict[tuple[str, int], Read]
"""By a response's file name and offset."""
log = logging.getLogger(__name__)


def warc_files(lake: Lake, kind: str) -> list[LakePath]:
    """Those that Groundswell wrote, by folder and then by time. `kind` is `api` or `pages`."""
    return sorted(lake.folder("warc", kind).glob(f"source=*/{OWN_FILES}" if kind == "api" else OWN_FILES))


def redact_files(lake: Lake, kind: str, files: list[LakePath], erased: Erased, change_log: ChangeLog) -> None:
    """No writer has `files` open. Each is read once, since what its records tell of is cached, by folder and day."""
    is_api = kind == "api"

    @cache
    def reads(folder: LakePath) -> Reads:
        return _own_mappings(lake, folder) if is_api else {}

    def indexed(path: LakePath) -> pl.DataFrame:
        return _index(path, is_api, reads(path.parent))

    for (folder, day), group in groupby(files, lambda path: (path.parent, path.name[:8])):
        paths = {path.name: path for path in group}
        cached = _index_file(lake, kind, folder, day)
        known = pl.read_ipc(content) if (content := read_cached(cached)) else INDEX.to_frame()
        sizes = pl.DataFrame(list(_sizes(paths)), {"file": pl.String, "size": pl.Int64}, orient="row")
        unread = sizes.join(known, on=["file", "size"], how="anti")["file"]
        index = pl.concat([known.join(sizes, on=["file", "size"], how="semi"), *(indexed(paths[n]) for n in unread)])
        is_cut = pl.col("length").is_null() & (pl.col("offset") < pl.col("size"))
        for (name,), hits in index.filter(erased.subjects(index) | is_cut).group_by("file", maintain_order=True):
            if change_log.record(lake, "redact", paths[name], hits["offset"].n_unique()):
                with suppress(FileNotFoundError):  # A poll has let it expire.
                    _rewrite(paths[name], hits, is_api, reads(folder), change_log)
                index = pl.concat([index.filter(pl.col("file") != name), indexed(folder / name)])
        if not (change_log.dry_run or index.equals(known)):
            cached.unlink(missing_ok=True)  # It names erased authors, so it must go even if no new one can be written.
            write_cached(cached, index.write_ipc(None).getvalue())


def remove_unused_indexes(lake: Lake, kind: str, files: list[LakePath], change_log: ChangeLog) -> None:
    used = {_index_file(lake, kind, path.parent, path.name[:8]) for path in files}
    change_log.remove(lake, sorted(set(lake.folder("cache", "warc").glob(f"{kind}.*")) - used))


def _index_file(lake: Lake, kind: str, folder: LakePath, day: str) -> LakePath:
    return lake.folder("cache", "warc") / f"{kind}.{folder.name.partition('=')[2]}.{day}.v{INDEX_REVISION}.zst"


def _sizes(paths: dict[str, LakePath]) -> Iterator[tuple[str, int]]:
    for name, path in paths.items():
        with suppress(FileNotFoundError):
            yield name, path.stat().st_size


def _index(path: LakePath, is_api: bool, reads: Reads) -> pl.DataFrame:
    rows, end = list[tuple[object, ...]](), 0
    try:
        size = path.stat().st_size
        with suppress(CutArchiveError):
            for record in read_archive(path):
                if not (at := record.location):
                    raise InputError(f"Cannot edit {path}: it was compressed as a whole.")
                subjects = set(subjects_of(record, is_api, reads.get((path.name, at.offset))))
                rows += [(path.name, size, at.offset, at.length, *subject) for subject in subjects]
                end = at.offset + at.length
    except FileNotFoundError:
        return INDEX.to_frame()
    except InputError as error:
        log.warning("%s What follows cannot be searched for erased posts, so remove that file.", error)
        end = size
    return pl.DataFrame([*rows, (path.name, size, end, None, *Subject())], INDEX, orient="row")


def _own_mappings(lake: Lake, folder: LakePath) -> Reads:
    """What reads each response of a source that has no rules for erasing. Only its journal tells."""
    reads = {}
    for entry in entries(lake, folder):
        if entry.about.get("type") in service_rules():
            break
        if (response := entry.about.get("response")) and (read := own_mapping(entry.about)):
            reads[response["file"].rpartition("/")[2], response["offset"]] = read
    return reads


def _rewrite(path: LakePath, hits: pl.DataFrame, is_api: bool, reads: Reads, change_log: ChangeLog) -> None:
    """A record that a kill has cut cannot be searched, and nothing points to it, so it is dropped."""
    gone = set(map(Subject._make, hits.select(Subject._fields).rows())) - {Subject()}
    size, records = hits["size"][0], hits.select("offset", "length").unique().sort("offset")
    with replacing(path) as draft, path.open("rb") as old, draft.open("wb") as new:
        for offset, length in records.drop_nulls().rows():
            _copy(old, new, offset)
            member, is_whole = replacement(old.read(length), is_api, gone.__contains__, reads.get((path.name, offset)))
            new.write(member)
            if not is_whole:
                change_log.remarks.append(
                    f"A whole response in {path} had to go, so its other posts cannot be rebuilt."
                )
        _copy(old, new, min(records.filter(pl.col("length").is_null())["offset"], default=size))
        if path.stat().st_size != size:
            raise LakeError(f"{path} is still being written. Try again when that has ended.")


def _copy(old: IO[bytes], new: IO[bytes], until: int) -> None:
    while piece := old.read(min(PIECE, until - old.tell())):
        new.write(piece)

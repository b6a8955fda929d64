"""Compacts Delta tables, and removes the files and log entries that no reader can still need."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl
from deltalake import DeltaTable

from groundswell.lake import Lake
from groundswell.lake.contracts import table_names
from groundswell.lake.delta import WRITER, StoreTable
from groundswell.lake.files import write_whole
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.paths import LakePath

# An edit rewrites its post's whole file, so files stay below Delta's usual size.
FILE_BYTES = 64 << 20
# A crawl waits while this much is compacted.
BYTES_A_TURN = 256 << 20


def store_tables(lake: Lake) -> list[StoreTable]:
    written = {path.name for path in (lake.root / "store").glob("*")}
    return [StoreTable(lake, name) for name in table_names() if name in written]


def live_files(table: StoreTable) -> pl.DataFrame:
    """The stream's files, each with its `folder`, `size_bytes` and `num_records`."""
    live = _added(table.opened()).filter(pl.col("path").str.starts_with(f"stream={table.lake.stream}/"))
    return live.with_columns(folder=pl.col("path").str.replace("/[^/]*$", ""))


def compact(table: StoreTable, change_log: ChangeLog, expiring: frozenset[str] = frozenset()) -> None:
    """Joins the small files of each partition. `expiring` names the folders that a dry run has left in place."""
    small = live_files(table).filter(pl.col("size_bytes") < FILE_BYTES / 2, ~pl.col("folder").is_in(expiring))
    crowded = small.group_by("folder").agg(pl.len(), pl.col("size_bytes").sum()).filter(pl.col("len") > 1)
    crowded = crowded.sort("folder").with_columns(turn=pl.col("size_bytes").cum_sum() // BYTES_A_TURN)
    for turn in crowded.partition_by("turn"):
        for folder, *sizes in turn.select("folder", "len", "size_bytes").rows():
            change_log.record(table.lake, "compact", table.path / folder, *sizes)
        if not change_log.dry_run:
            keys = [dict(part.split("=") for part in folder.split("/")) for folder in turn["folder"]]
            wanted = [(name, "in", sorted({key[name] for key in keys})) for name in keys[0]]
            with table.writing():
                if delta := table.opened():
                    delta.optimize.compact(wanted, FILE_BYTES, writer_properties=WRITER)


@dataclass(frozen=True)
class History:
    """A table's versions. Those before `oldest_kept` are given up."""

    table: StoreTable
    oldest_kept: int

    @classmethod
    def since(cls, table: StoreTable, moment: datetime | None) -> "History":
        """Keeps the version that was current at `moment`, or is now, and all later ones."""
        commits = _commits(table)
        past = [n for n, path in commits.items() if moment is None or path.stat().st_mtime <= moment.timestamp()]
        return cls(table, max(past, default=min(commits, default=0)))

    def old_log(self) -> list[LakePath]:
        """Newest first, so that a kill leaves the oldest versions whole."""
        files = (self.table.path / "_delta_log").glob(f"{'[0-9]' * 20}.*")
        return sorted((path for path in files if int(path.name[:20]) < self.oldest_kept), reverse=True)

    def checkpoint(self) -> None:
        """Lets readers start from the oldest version kept."""
        with self.table.writing():
            if delta := self.table.opened():
                delta.load_as_version(self.oldest_kept)
                delta.create_checkpoint()

    def unused_files(self, streams: list[str]) -> tuple[list[LakePath], int]:
        """Those that no kept version has, such as a killed writer's; and how many only older readers still need."""
        with self.table.writing():
            stored = [path for name in streams for path in (self.table.path / f"stream={name}").glob("**/part-*")]
            if not (delta := self.table.opened()):
                return [], 0
            live = set(_added(delta)["path"])
            delta.load_as_version(self.oldest_kept)
            needed = live | set(_added(delta)["path"])
            for version, path in _commits(self.table).items():
                if version > self.oldest_kept:
                    needed.update(action["add"]["path"] for action in _actions(path) if "add" in action)
        # Where the file system ignores case, the log may spell a stream's folder in more ways than the disk does.
        live, needed = set(map(str.lower, live)), set(map(str.lower, needed))
        names = {path.relative_to(self.table.path).as_posix().lower(): path for path in sorted(stored)}
        return [path for name, path in names.items() if name not in needed], len(names.keys() & (needed - live))

    def clean_log(self, change_log: ChangeLog) -> None:
        """Commits hold each file's least and greatest values, and a merge notes those of the keys it was given."""
        change_log.remove(self.table.lake, self.old_log())
        if path := _commits(self.table).get(self.oldest_kept):
            actions = _actions(path)
            notes: dict[str, Any] = next((each["commitInfo"] for each in actions if "commitInfo" in each), {})
            is_noted = notes.get("operation") == "MERGE" and notes.get("operationParameters")
            if is_noted and change_log.record(self.table.lake, "redact", path):
                notes["operationParameters"] = {}
                write_whole(path, "\n".join(map(json.dumps, actions)))


def _added(delta: DeltaTable | None) -> pl.DataFrame:
    columns = {"path": pl.String, "size_bytes": pl.Int64, "num_records": pl.Int64}
    rows = pl.DataFrame(delta.get_add_actions(flatten=True)) if delta else pl.DataFrame()
    return rows.select(list(columns)) if rows.height else pl.DataFrame(schema=columns)


def _commits(table: StoreTable) -> dict[int, LakePath]:
    return {int(path.stem): path for path in (table.path / "_delta_log").glob(f"{'[0-9]' * 20}.json")}


def _actions(commit: LakePath) -> list[dict[str, Any]]:
    return [json.loads(line) for line in commit.read_bytes().splitlines() if line]

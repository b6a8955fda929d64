"""Removes what nothing points to any more, once nothing that is running can still be reading it."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from groundswell.config.section import format_duration
from groundswell.lake import Lake
from groundswell.lake.files import remove_tree
from groundswell.lake.gates.results import expired_results
from groundswell.lake.layout import ABANDONED_AFTER, OWN_FOLDERS
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.delta_files import History, store_tables
from groundswell.ops.maintenance.locks import fetching_leases, reading_leases, staged_runs, wait_for_leases
from groundswell.paths import LakePath

Haste = Literal["after grace", "after running work", "at once"]
# Long enough for a reader that has just listed a log to read it.
SETTLING_SECONDS = 2.0
LIVE_DRAFT = timedelta(minutes=10)


class Settling:
    """A table's old log may go only a while after its checkpoint. Other work can be done in that time."""

    def __init__(self) -> None:
        self._checkpointed: set[tuple[LakePath, int]] = set()
        self._settled_at = 0.0

    def begin(self, histories: Iterable[History]) -> None:
        for history in histories:
            if (key := (history.table.path, history.oldest_kept)) not in self._checkpointed and history.old_log():
                history.checkpoint()
                self._checkpointed.add(key)
                self._settled_at = time.monotonic() + SETTLING_SECONDS

    def wait(self) -> None:
        time.sleep(max(self._settled_at - time.monotonic(), 0))


def sweep(lakes: list[Lake], grace: timedelta, haste: Haste, settling: Settling, change_log: ChangeLog) -> None:
    """`lakes` are the streams to sweep. Their tables' logs and the staging folder are shared with all others."""
    lake, now = lakes[0], datetime.now(UTC)
    running = _remove_dead_runs(lake, now if haste == "at once" else now - ABANDONED_AFTER, change_log)
    is_patient = haste == "after grace" or bool(running)
    moment = min([now, *running]) - grace if is_patient else None
    histories = [History.since(table, moment) for table in store_tables(lake)]
    if not change_log.dry_run:
        settling.begin(histories)
        for each in lakes:
            wait_for_leases(each, reading_leases() + ([] if haste == "after grace" else fetching_leases(each)))
        if haste != "at once":
            settling.wait()
    n_waiting = 0
    for history in histories:
        unused, n_kept = history.unused_files([each.stream for each in lakes])
        n_waiting += n_kept
        change_log.remove(lake, unused)
        history.clean_log(change_log)
    change_log.remove(lake, [path for each in lakes for path in expired_results(each, now)])
    _remove_drafts(lake, now if haste == "at once" else moment or now - LIVE_DRAFT, change_log)
    if running:
        change_log.remarks.append(
            f"A run that began at {min(running):%Y-%m-%d %H:%M} UTC is still going on, or was killed. "
            "Its folder in staging/ and the files that it may be reading stay for a later `groundswell maintain`."
        )
    if is_patient and (n_waiting or running):
        change_log.remarks.append(
            f"Replaced files stay for {format_duration(grace)} (maintain.grace), in case they are being read: "
            f"{n_waiting:,} now. If nothing is using the lake, `groundswell maintain --now` removes them."
        )


def _remove_dead_runs(lake: Lake, begun_before: datetime, change_log: ChangeLog) -> list[datetime]:
    """Returns when the others began."""
    runs = staged_runs(lake)
    for folder in (folder for folder, begun in runs.items() if begun <= begun_before):
        change_log.remove(lake, sorted(path for path in folder.glob("**/*") if path.is_file()))
        if not change_log.dry_run:
            remove_tree(folder)
    return [begun for begun in runs.values() if begun > begun_before]


def _remove_drafts(lake: Lake, written_before: datetime, change_log: ChangeLog) -> None:
    """What a killed writer was about to put in place. Delta's own drafts have a `#` in their names."""
    drafts = [path for name in OWN_FOLDERS if name != "staging" for path in (lake.root / name).glob("**/.*.tmp")]
    for path in sorted([*drafts, *lake.root.glob("store/*/_delta_log/*#*")]):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime <= written_before.timestamp():
                change_log.remove(lake, [path])

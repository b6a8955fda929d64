"""Describes each collection's changed days on an engine, gates the three tables, and puts them in place."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from groundswell.errors import GateError
from groundswell.lake.gates import Evidence, check, evidence, warm_up
from groundswell.lake.results import day_start, write_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import DailyTable, digest, map_by_collection, work_on
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.profiles.slices import TABLES, Slice, orphans, slices_of
from groundswell.text.counts import counted
from groundswell.times import Period

STAGE = "profiles"
Proofs = dict[str, Evidence]


class ProfileTables(DailyTable):
    def publish_all(self, drafts: Mapping[Path, Path], proofs: Sequence[Proofs], gone: list[Path], run_id: str) -> None:
        """All three tables pass their gates before any is put in place."""
        try:
            for table in TABLES[:-1]:
                check(self.lake, table, [proof[table] for proof in proofs])
        except GateError as error:
            report = error.report.relative_to(self.lake.root).as_posix() if error.report else None
            self._record(set(map(day_start, drafts)), run_id=run_id, state="failed", gate="failed", gate_report=report)
            raise
        self.publish(drafts, [proof[STAGE] for proof in proofs], gone, run_id)


def pending(stream: Stream, period: Period) -> list[Work]:
    gone = {(path.parent.name, path.name): (path, "seeds removed") for path in orphans(stream.lake)}
    return work_on([*((each.seeds, each.why_pending()) for each in slices_of(stream, period)), *gone.values()])


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    with stream.lake.lease(STAGE):
        stale, gone = [each for each in slices_of(stream, period) if each.why_pending()], orphans(stream.lake)
        if stale or gone:
            _publish(stream, stale, gone, engine)
        else:
            _tables(stream).settle()
    if not stale:
        return "Profiles: removed those whose seeds are gone." if gone else "Profiles: nothing to describe."
    return f"Profiles: the gate passed; described {counted(len({each.collection for each in stale}), 'collection')}."


def describe_slice(task: tuple[Slice, Path]) -> Proofs:
    """A table with no rows gets an empty file, so that no older day stands for it."""
    each, folder = task
    stamp, tables = each.stamp(), each.tables()
    for table, rows in tables.items():
        write_slice(rows, folder / f"{table}.parquet", stamp)
    return {table: evidence(table, rows) for table, rows in tables.items()}


def _publish(stream: Stream, stale: list[Slice], gone: list[Path], engine: Engine) -> None:
    warm_up()
    with stream.lake.staging(is_local=engine.is_local) as staging:
        tasks = [(each, staging / str(number)) for number, each in enumerate(stale)]
        names = [each.collection for each in stale]
        proofs = map_by_collection(engine, describe_slice, tasks, names, "Describing collections")
        drafts = {each.file(table): folder / f"{table}.parquet" for each, folder in tasks for table in TABLES}
        _tables(stream).publish_all(drafts, proofs, gone, staging.name)


def _tables(stream: Stream) -> ProfileTables:
    return ProfileTables(stream.lake, STAGE, stream.settings.profiles, _totals)


def _totals(files: list[Path]) -> dict[str, int]:
    stamps = [pl.read_parquet_metadata(path) for path in files]
    inputs = "".join(stamp["seeds"] + stamp.get("lookups", "") for stamp in stamps)
    return {"input_version": int(digest(inputs.encode()), 16)}

"""What the gates have stopped."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from groundswell.config import Settings
from groundswell.curation.exports.matrix import TABLE as EXPORTED
from groundswell.curation.exports.store import ExportStore
from groundswell.lake import Lake
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.query.tables import read_table, table_files
from groundswell.lake.streams import Stream
from groundswell.stages.topics.holding import describe_held, held_windows


@dataclass(frozen=True)
class Stop:
    """The gate's refusals of one table since it was last written."""

    name: str
    """`export`, or the table's."""
    times: list[datetime]
    report: str
    """The last, relative to the lake."""

    @property
    def title(self) -> str:
        return "The gate stopped the export stage" if self.name == "export" else f"The gate stopped new {self.name}"


def stops_outside_ledger(lake: Lake) -> list[Stop]:
    """Exports and what is ingested or fetched have no ledger rows, so only the gate's reports tell of them."""
    reports, stops = sorted(lake.folder("gates").glob("[0-9]*.json")), []
    for table in table_names():
        own = [path for path in reports if path.name.endswith(f"-{table}.json")]
        if not own or (table != EXPORTED and contract(table).storage != "store"):
            continue
        files = ExportStore(lake).matrices().values() if table == EXPORTED else table_files(lake, table)
        written = max((path.stat().st_mtime for path in files), default=0)
        if times := [datetime.fromtimestamp(time, UTC) for path in own if (time := path.stat().st_mtime) > written]:
            stops.append(
                Stop("export" if table == EXPORTED else table, times, own[-1].relative_to(lake.root).as_posix())
            )
    return stops


def stopped_by_gates(settings: Settings) -> list[str]:
    if not Lake.exists(settings):
        return []
    stream = Stream.as_pinned(settings)
    broken = read_table(stream.lake, "ledger").filter(pl.col("is_held").ne_missing(True), gate="failed")
    stages = broken.group_by("stage").agg(pl.col("window_start").first(), pl.col("gate_report").last()).sort("stage")
    stopped = [(f"The gate stopped the {stage} stage", start, report) for stage, start, report in stages.rows()]
    stopped += [(stop.title, stop.times[0], stop.report) for stop in stops_outside_ledger(stream.lake)]
    remarks = [
        f"{title} at {at:%Y-%m-%d %H:%M} UTC. Report: {stream.lake.root / report}" for title, at, report in stopped
    ]
    held = held_windows(stream.lake)
    return [*remarks, describe_held(stream, held)] if held.height else remarks

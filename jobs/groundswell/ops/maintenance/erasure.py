"""Takes a stream's deleted posts and forgotten authors out of everything that was made from them."""

from datetime import datetime

import polars as pl

from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.files import write_whole
from groundswell.lake.ledger import Ledger
from groundswell.lake.streams import Stream
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.locks import staged_runs
from groundswell.ops.maintenance.nights import erase_from_nights
from groundswell.ops.maintenance.tables import erase_results, erase_stored_rows, reject_links_to_their_pages
from groundswell.ops.maintenance.traces import redact_checkpoints, redact_crawls, redact_diagnostics
from groundswell.report import write_report
from groundswell.report.site import folder_of
from groundswell.stages import pipeline
from groundswell.stages.registry import stage_names
from groundswell.stages.topics.holding import raise_if_held
from groundswell.times import Period


def erase_rows(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    """They go first and directly, so that a failed or disabled recomputation leaves none of them."""
    if not change_log.dry_run:
        reject_links_to_their_pages(lake, erased)
    erase_stored_rows(lake, erased, change_log)
    erase_results(lake, erased, change_log)
    redact_checkpoints(lake, erased, change_log)
    redact_crawls(lake, erased, change_log)
    redact_diagnostics(lake, change_log)


def erase_derived(stream: Stream, erased: Erased, engine_name: str, change_log: ChangeLog) -> None:
    lake = stream.lake
    with change_log.catching(f"Recomputing stream '{lake.stream}'"):
        _recompute(stream, erased, engine_name, change_log)
    erase_from_nights(lake, erased, change_log)
    if not change_log.dry_run and (folder_of(lake) / "index.html").exists():
        with change_log.catching(f"Refreshing the report of stream '{lake.stream}'"):
            _refresh_report(stream)


def _refresh_report(stream: Stream) -> None:
    try:
        write_report(stream.settings)
    except pl.exceptions.ComputeError as error:
        raise LakeError(f"It may still quote erased posts, because a result cannot be read: {error}") from error


def _recompute(stream: Stream, erased: Erased, engine_name: str, change_log: ChangeLog) -> None:
    """Counts, labels and rankings hold a post's words without its id, and only computing them again removes those."""
    lake, mark = stream.lake, stream.lake.folder("cache", "erasure") / "recomputed.txt"
    ledgers = {name: Ledger(lake, name).read()["window_start"] for name in stage_names()}
    if not (stages := [name for name, starts in ledgers.items() if len(starts)]):
        return
    if mark.exists() and mark.read_text() == erased.version:
        return
    if not stream.settings.maintain.recompute:
        change_log.remarks.append(
            f"Stream '{lake.stream}' may still count erased posts' words, until `groundswell run`."
        )
        return
    if not change_log.record(lake, "recompute", lake.folder("ledger")):
        return
    # A run that is going on may yet publish what it read before the erasure.
    is_final = not staged_runs(lake)
    latest: datetime = max(ledgers[name][-1] for name in stages)
    period = Period(None, latest + stream.settings.topics.stride)
    pipeline.run(pipeline.Request(stream.settings, period, stages), engine_name=engine_name, say=lambda _: None)
    # Other people's posts may link to an erased one, which makes it a candidate again.
    erase_results(lake, erased, change_log)
    # A held window keeps its earlier result, so the erasing is not done.
    raise_if_held(stream, period)
    if is_final:
        write_whole(mark, erased.version)

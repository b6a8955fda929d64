"""Erases from what is not a table: checkpoints, remembered crawls, and the quotes in rejects and gate reports."""

import json
from contextlib import suppress
from dataclasses import replace

import polars as pl

from groundswell.curation.archives.answer_files import remembered
from groundswell.lake import Lake
from groundswell.lake.files import replacing, write_whole
from groundswell.lake.manifests import amending
from groundswell.lake.packing import pack, unpack
from groundswell.lake.posts import STAND_IN
from groundswell.lake.query.tables import table_files
from groundswell.lake.results import read_slice
from groundswell.lake.seal import seal_folder
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.stages.stories.stored import Stored


def redact_checkpoints(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    """Those of events hold only hashes."""
    with lake.lease("stories"):
        for path in sorted([*lake.folder("cache", "stories").glob("*.state"), *seal_folder(lake).glob("*.stories")]):
            content, n_posts = b"", 0
            with change_log.reading(lake, path):
                content, n_posts = _stories_without(path.read_bytes(), erased)
            if change_log.record(lake, "redact", path, n_posts):
                with amending(lake, [path]):
                    write_whole(path, content)


def redact_crawls(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    with lake.lease("captured"):
        for path in remembered(lake):
            rows = read_slice(path)
            is_theirs = erased.their_pages(rows["url"]) | erased.their_pages(rows["location"])
            if change_log.record(lake, "redact", path, int(is_theirs.sum())):
                with replacing(path) as draft:
                    rows.filter(~is_theirs).write_parquet(draft)


def redact_diagnostics(lake: Lake, change_log: ChangeLog) -> None:
    """They quote broken rows, and nothing tells whose those are. So every quote goes, and the rest stays."""
    for path in table_files(lake, "rejects"):
        with suppress(FileNotFoundError):
            rows = read_slice(path)
            if change_log.record(lake, "redact", path, rows["detail"].count()):
                with replacing(path) as draft:
                    rows.with_columns(detail=pl.lit(None, pl.String)).write_parquet(draft)
    for path in sorted(lake.folder("gates").glob("*.json")):
        report = json.loads(path.read_bytes())
        if change_log.record(lake, "redact", path, int("validation" in report)):
            findings = [finding.partition(", such as\n")[0] for finding in report["findings"]]
            write_whole(path, json.dumps({"table": report["table"], "findings": findings}, indent=1))


def _stories_without(content: bytes, erased: Erased) -> tuple[bytes, int]:
    """Its terms are hashes. Only the ids of first posts are in clear."""
    stored = unpack(content, Stored)
    if not (is_erased := erased.posts(stored.firsts["source"], stored.firsts["id"])).any():
        return content, 0
    firsts = stored.firsts.with_columns(id=pl.when(is_erased).then(pl.lit(STAND_IN)).otherwise("id"))
    return pack(replace(stored, firsts=firsts)), int(is_erased.sum())

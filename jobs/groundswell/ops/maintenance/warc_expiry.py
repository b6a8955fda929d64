"""Lets old WARC files go."""

from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.net.archive import api_folder
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.warc_files import remove_unused_indexes, warc_files
from groundswell.warc.writer import is_older


def expire_warc(lake: Lake, settings: Settings, now: datetime, change_log: ChangeLog) -> dict[str, list[Path]]:
    """Returns the files of each kind that stay."""
    as_polled, rules = _as_last_polled(lake, settings), settings.maintain
    # Lookups and searches have folders but no polls.
    others = max(as_polled.values(), default=settings.crawl.keep_responses_for)
    keeps = {"api": others, "pages": None if lake.stream in rules.kept_streams else rules.keep_pages_for}
    kept = {}
    for kind, usual in keeps.items():
        files = warc_files(lake, kind)
        expired = [path for path in files if (keep := as_polled.get(path.parent, usual)) and is_older(path, keep, now)]
        change_log.remove(lake, expired)
        kept[kind] = sorted(set(files) - set(expired))
        remove_unused_indexes(lake, kind, kept[kind], change_log)
    return kept


def _as_last_polled(lake: Lake, settings: Settings) -> dict[Path, timedelta]:
    """By folder. Settings overrule the crawl's only if they state a value and are for its stream."""
    if "keep_responses_for" in settings.crawl.model_fields_set and lake.stream == settings.stream:
        return {}
    polls = StoreTable(lake, "polls").scan().drop_nulls("keep_responses_seconds")
    last = polls.group_by("source").agg(pl.col("keep_responses_seconds").sort_by("started_at").last()).collect()
    return {api_folder(lake, source): timedelta(seconds=seconds) for source, seconds in last.rows()}

"""What `profile` does: describes collections of the lake and those that a user brings, and compares them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.curation.profiling.brought import read_collection
from groundswell.errors import InputError, suggestion
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.query.tables import open_for_reading, read_table
from groundswell.lake.results import ResultTable, read_results
from groundswell.lake.streams import Stream
from groundswell.runtime.partitions import Output
from groundswell.stages.profiles.method.comparing import distances
from groundswell.stages.profiles.method.describing import describe
from groundswell.stages.profiles.stage import STAGE
from groundswell.stages.seeds.link_lists import Report
from groundswell.times import ALL_TIME

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Profiles:
    """Rows of the three tables, in the order asked for. A file's `date` is null, and it has no post classes."""

    post_classes: pl.DataFrame
    profile_counts: pl.DataFrame
    profiles: pl.DataFrame

    @property
    def distances(self) -> pl.DataFrame:
        return distances(self.profiles)


def profile(
    collections: Sequence[str | PathLike[str]],
    settings: Settings,
    *,
    fetch: bool = False,
    mapping: Mapping[str, str] | None = None,
    report: Report = log.warning,
) -> Profiles:
    """Each is a collection's name, or else a file or folder. With none, all the lake's collections."""
    names = list(dict.fromkeys(map(str, collections)))
    current = _current(settings, names)
    if not names and not current:
        raise InputError("No collection has seeds yet. Name a list of links or a WARC, or do `groundswell run` first.")
    for name in names:
        if name not in current and not Path(name).expanduser().exists():
            raise InputError(_why_unknown(name, settings))
    parts = []
    for name in names or sorted(current):
        parts.append(current.get(name) or _of_file(name, settings, fetch, mapping or {}, report))
    return Profiles(**{table: pl.concat(part[table] for part in parts) for table in STAGE.tables})


def _current(settings: Settings, names: list[str]) -> dict[str, Output]:
    """No collection's name has a dot or a slash, so files alone leave the lake unopened."""
    if not Lake.exists(settings) or (names and all({".", "/"} & set(name) for name in names)):
        return {}
    open_for_reading(settings)
    stream = Stream.as_pinned(settings)
    plan = STAGE.plan(stream, ALL_TIME)
    newest = {each.name: each for each in plan.partitions if each.name in names or not names}
    stale, found = {each.key for each, _ in plan.stale}, {}
    for name, each in newest.items():
        if each.key in stale:
            (found[name],) = STAGE.outputs(stream, [each])
        else:
            found[name] = {t: read_results(t, [ResultTable(stream.lake, t).partition(*each.key)]) for t in STAGE.tables}
    return found


def _why_unknown(name: str, settings: Settings) -> str:
    known = read_table(Lake.open(settings), "collections")["collection"].to_list() if Lake.exists(settings) else []
    if name in known:
        return f"The collection '{name}' has no seeds. `groundswell run` ranks its links, if it has any."
    return f"There is no file or collection '{name}'. {suggestion(name, known) if known else ''}".strip()


def _of_file(
    name: str, settings: Settings, fetch: bool, mapping: Mapping[str, str], report: Report
) -> dict[str, pl.DataFrame]:
    links = read_collection(Path(name), settings, mapping, report)
    if fetch:
        from groundswell.curation.profiling.fetching import with_fetched

        links = with_fetched(links, settings, report)
    elif not links["page_text"].count():
        report(f"{name} has no page's text, so its content is unknown. --fetch reads the pages from the web.")
    found = describe(links, settings.profiles.top_ngrams)
    parts = (found.summary, found.counts, pl.DataFrame())
    return {
        table: contract(table).conform(rows.with_columns(collection=pl.lit(name)) if rows.height else rows)
        for table, rows in zip(STAGE.tables, parts, strict=True)
    }

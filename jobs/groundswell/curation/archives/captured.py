"""Reads an archive's own crawl, and records which of the exported seeds it really got."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.curation.archives.answer_files import answers_for, answers_from, read_answers, remember
from groundswell.curation.archives.answers import Answer, page_key
from groundswell.curation.archives.crawl_files import crawl_files
from groundswell.curation.archives.deliveries import Delivery, behind
from groundswell.curation.archives.known_texts import wanted_pages
from groundswell.curation.archives.outcomes import BEST_LAST, outcome_of
from groundswell.curation.exports.flow import published_night
from groundswell.curation.exports.gathering import with_since
from groundswell.curation.exports.history import handed_over, with_crawl_marks
from groundswell.curation.exports.store import ExportStore
from groundswell.errors import LakeError, suggestion
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import warm_up
from groundswell.lake.query.tables import open_for_reading, read_table
from groundswell.pages import Row
from groundswell.paths import LakePath
from groundswell.times import midnight

TABLE = "captures"
NO_SEED = "These files have no exported seed, so none was marked as missed. If all really failed, add --night."
SHOWN = ("url", "state", "will_retry", "reason", "status", "final_url", "captured_at")


@dataclass(frozen=True)
class Captured:
    night: date
    is_full_list: bool
    seeds: pl.DataFrame
    """Those that the crawl should have, and any others that it tried. Misses come first."""
    warnings: list[str]

    def describe(self) -> str:
        n = {state: self.seeds.filter(state=state).height for state in BEST_LAST}
        n_retried, which = int(self.seeds["will_retry"].sum()), "full list" if self.is_full_list else "delta"
        n_seeds, against = self.seeds.height, f"Against the {which} of {self.night}"
        lines = {
            f"{against}: {n['captured']:,} of {n_seeds:,} seeds captured.": n_seeds or not self.warnings,
            f"Missed, and due in the next delta: {n_retried:,}. If the crawl has more files, give them too.": n_retried,
            f"Missed, but gone or retried already: {n['missed'] - n_retried:,}.": n["missed"] - n_retried,
            f"Redirects that only the WARC files can settle: {n['unknown']:,}.": n["unknown"],
        }
        return "\n".join([*self.warnings, *(line for line, applies in lines.items() if applies)])


def captured(
    settings: Settings,
    files: Iterable[str | PathLike[str]],
    *,
    night: date | str | None = None,
    collection: str | None = None,
    full: bool = False,
) -> Captured:
    """Files may come in any number of calls and in any order. A seed that was captured stays so."""
    lake, paths = open_for_reading(settings), crawl_files(map(Path, files))
    if not (matrices := ExportStore(lake).matrices()):
        raise LakeError("No night has been exported, so there are no seeds to look for. Run `groundswell export`.")
    night = None if night is None else published_night(night, matrices)
    handed = with_since(read_table(lake, "collections"), handed_over(matrices, max(matrices) + timedelta(days=1)))
    if collection is not None and collection not in (names := set(handed["collection"])):
        raise LakeError(f"No night has listed a collection '{collection}'. {suggestion(collection, names)}")
    since = dict(handed.group_by("url").agg(pl.col("since").max()).iter_rows())
    keys = {url: page_key(url) or url for url in since}
    warm_up()
    with lake.staging(is_local=True) as staging:
        spills, warnings = read_answers(paths, wanted_pages(lake, since), staging, settings.engine.workers)
        with lake.lease("captured"):
            given, recent = remember(lake, spills)
            seen, tried = _last_tried(given, keys), _last_tried(recent, keys)
            delivery = Delivery.of(night, matrices, collection) if night else behind(seen, tried, matrices, collection)
            full = full or delivery.is_crawled_in_full(seen, tried)
            reported = {*seen, *delivery.delta, *(delivery.others if full else ())} & since.keys()
            # They may be unreadable, of another crawl, or the end of one whose seeds were in its first files.
            if (given or warnings) and not seen and night is None:
                reported = set()
                warnings.append(NO_SEED)
            judged = {url: since[url] for url in {*tried, *reported}}
            answers = answers_from(recent, {keys[url] for url in judged})
            reported |= _record(lake, judged, reported, answers, delivery.night)
    return Captured(delivery.night, full, _report(lake, settings, handed, reported), warnings)


def _last_tried(files: Sequence[LakePath], keys: dict[str, str]) -> dict[str, datetime]:
    times = dict(answers_for(files, set(keys.values())).select("key", "at").iter_rows())
    return {url: times[key] for url, key in keys.items() if key in times}


def _record(
    lake: Lake, since: dict[str, datetime], reported: set[str], answers: dict[str, list[Answer]], night: date
) -> set[str]:
    """Returns the seeds written. Of one that these files were not meant to have, they can only complete the capture."""
    stored = StoreTable(lake, TABLE).scan().filter(pl.col("url").is_in(list(since))).collect()
    known = {row["url"]: row for row in stored.to_dicts()}
    rows: list[Row] = []
    for url in sorted(since):
        outcome, old = outcome_of(url, answers, since[url]), known.get(url, {})
        at = outcome.at if outcome.state == "captured" else None
        held = old.get("captured_at")
        if (held and held >= (at or since[url])) or not (at or url in reported):
            continue
        found = {name: getattr(outcome, name) for name in ("state", "reason", "status", "final_url", "is_dead")}
        rows.append(
            {"url": url, **found, "captured_at": at, "night": max(midnight(night), old.get("night", midnight(night)))}
        )
    StoreTable(lake, TABLE).upsert(rows)
    return {row["url"] for row in rows}


def _report(lake: Lake, settings: Settings, handed: pl.DataFrame, reported: set[str]) -> pl.DataFrame:
    owed = with_crawl_marks(lake, handed, settings.archives.max_retries).filter("is_missed")["url"]
    rows = StoreTable(lake, TABLE).scan().filter(pl.col("url").is_in(list(reported))).collect()
    rows = rows.with_columns(will_retry=pl.col("url").is_in(owed.implode()))
    return rows.sort(pl.col("state").cast(pl.Enum(BEST_LAST)), "url").select(SHOWN)

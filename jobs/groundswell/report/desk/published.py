"""What runs, crawls and exports have left in the lake, as the desk holds it in memory."""

from datetime import UTC, date, datetime
from functools import cached_property, lru_cache

import polars as pl

from groundswell.config import Settings
from groundswell.curation.exports.forecast import outlook_of
from groundswell.curation.exports.history import previous_night
from groundswell.curation.exports.matrix import read_facts
from groundswell.curation.exports.nights import coming_night, night_meant
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.review.verdicts import Redirects, redirects
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.manifests import versions_of_files
from groundswell.lake.query.tables import read_table, table_files
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.report.desk.choosing import with_search_columns
from groundswell.report.inputs import Inputs, read_file
from groundswell.report.subjects import read_subjects
from groundswell.text.urls.keys import current_key

RESULTS = ("seeds", "collections", "events", "export_matrix")
STORED = ("resolutions", "captures", "seed_checks", "collection_changes")
_remembered_key = lru_cache(2**19)(current_key)


class RememberedRedirects(Redirects):
    """Works out each address once, which is most of what it takes to judge a seed."""

    def __init__(self, rows: pl.DataFrame) -> None:
        super().__init__(rows, _remembered_key)
        self._known = super().ways(pl.Series(dtype=pl.String), needs_keys=True)

    def ways(self, urls: pl.Series, *, needs_keys: bool) -> pl.DataFrame:
        known = self._known
        found = known.filter(pl.col("url").is_in(urls.implode()))
        if len(new := urls.filter(~urls.is_in(found["url"].implode()))):
            added = super().ways(new, needs_keys=True)
            self._known, found = pl.concat([known, added], rechunk=True), pl.concat([found, added])
        return found


def stamp_of(lake: Lake, settings: Settings) -> object:
    """Differs whenever a `Published` would."""
    files = versions_of_files(path for table in RESULTS for path in table_files(lake, table))
    return files, [StoreTable(lake, table).snapshot()[0] for table in STORED], _nights(lake, settings)


class Published:
    def __init__(self, settings: Settings, before: "Published | None") -> None:
        """It takes from `before` whatever has not changed."""
        self.stream = Stream.as_pinned(settings)
        self.stamp = stamp_of(lake := self.stream.lake, settings)
        self.inputs: Inputs = Inputs(self.stream, "", before.inputs.summaries if before else {})
        self.subjects = read_subjects(self.inputs)
        matrices = ExportStore(lake).matrices()
        night, self.night_to_export = _nights(lake, settings)
        self.outlook = outlook_of(lake, self.stream.settings, night, read_table(lake, "collections"))
        last = previous_night(matrices, night)
        self.last_night = read_facts(matrices[last]) if last else None
        self.exported_at = read_facts(matrices[night]).created_at if night in matrices else None
        leads = redirects(lake).rows.sort("link_key")
        is_same = before is not None and before.leads.rows.equals(leads)
        self.leads: Redirects = before.leads if before and is_same else RememberedRedirects(leads)
        self._files: dict[str, tuple[LakePath, str]] = {
            name: (files[0], self.inputs.stamp(f"seeds/{name}")) for name, files in self.inputs.listing("seeds").items()
        }
        self._judged: dict[str, pl.DataFrame] = {}
        self._rankings: dict[tuple[LakePath, str], pl.DataFrame] = {
            file: rows
            for file, rows in (before._rankings.copy() if before else {}).items()
            if file in self._files.values()
        }

    @cached_property
    def addresses(self) -> pl.DataFrame:
        """Of every collection's seeds."""
        columns = ["collection", "url"]
        parts = (read_file("seeds", path, columns) for path, _ in self._files.values())
        return pl.concat([contract("seeds").empty().select(columns), *parts])

    def ranking(self, name: str) -> pl.DataFrame:
        """With all that no decision can change."""
        if name not in self._judged:
            if (file := self._files.get(name)) and file not in self._rankings:
                listed = ResultTable(self.stream.lake, "candidates").partition(day_of(file[0]), name)
                candidates = read_file("candidates", listed, ["url", "text"])
                self._rankings[file] = with_search_columns(read_file("seeds", file[0]), candidates)
            rows = self._rankings[file] if file else with_search_columns(contract("seeds").empty())
            self._judged[name] = self.outlook.with_remit(rows)
        return self._judged[name]


def _nights(lake: Lake, settings: Settings) -> tuple[date, date]:
    """The night that the desk shows, and the one that `export` would write now, which may be the one before."""
    matrices, now = ExportStore(lake).matrices(), datetime.now(UTC)
    return max([coming_night(now, settings.export), *matrices]), night_meant(settings.export, None, matrices, now)

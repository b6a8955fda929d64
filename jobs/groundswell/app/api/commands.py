"""The commands, for Python programs. Rows come back as Arrow tables."""

import logging
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from groundswell.app.api.results import CapturedResult, CrawlResult, MaintenanceResult, ProfileResult, RunResult
from groundswell.config import load_settings
from groundswell.curation.findings.highlights import by_interest
from groundswell.curation.findings.outcomes import events_during, read_outcomes
from groundswell.errors import SettingsError
from groundswell.lake.contracts import contract
from groundswell.lake.query.tables import open_for_reading, read_shown
from groundswell.runtime.engines import open_engine
from groundswell.stages import past_settings, pipeline
from groundswell.stages.topics.holding import raise_if_held
from groundswell.stages.topics.release import release
from groundswell.times import Period, TimeLike

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from groundswell.crawl.expand.searches import Saved
    from groundswell.curation.exports.summary import Export
    from groundswell.curation.review.conflicts import IfNewer
    from groundswell.ingest import IngestSummary
    from groundswell.ingest.entities.build import Built
    from groundswell.ops.undo import UndoSummary
    from groundswell.report import Report
    from groundswell.report.desk.server import Serving
    from groundswell.stages.seeds.link_lists import Links
    from groundswell.stages.voices.method.refit import Fit

PathName = str | PathLike[str]
log = logging.getLogger(__name__)


class Groundswell:
    """One stream of a lake. `settings` takes dotted keys, as `--set` does."""

    def __init__(
        self,
        lake: PathName | None = None,
        *,
        stream: str | None = None,
        config: PathName | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        named = {key: value for key, value in {"lake.path": lake, "stream": stream}.items() if value is not None}
        self.settings = load_settings(Path(config) if config else None, {**(settings or {}), **named})
        self._named_stream = stream

    def ingest(
        self, *files: PathName, mapping: Mapping[str, str] | None = None, engine: str = "local"
    ) -> "IngestSummary":
        from groundswell.ingest import ingest

        return ingest(list(map(Path, files)), self.settings, mapping=mapping, engine=open_engine(engine, self.settings))

    def ingests(self) -> pa.Table:
        """What `undo` can take back, newest first."""
        from groundswell.ops.undo import list_ingests

        return list_ingests(self.settings).to_arrow()

    def undo(self, batch: str) -> "UndoSummary":
        """`batch` is an ingest's, or `last`."""
        from groundswell.ops.undo import undo

        return undo(self.settings, batch)

    def run(
        self,
        *files: PathName,
        start: TimeLike = None,
        end: TimeLike = None,
        only: str | Sequence[str] = (),
        engine: str = "local",
        mapping: Mapping[str, str] | None = None,
        publish_as: str | None = None,
        replace: bool = False,
        force: bool = False,
    ) -> RunResult:
        request = pipeline.Request(
            self.settings, Period.of(start, end), pipeline.named_stages(only), publish_as, replace, force
        )
        messages: list[str] = []
        outcome = pipeline.run(request, list(map(Path, files)), mapping, engine, messages.append)
        events = events_during(read_outcomes(outcome.stream), outcome.covered(request.period)).to_arrow()
        if outcome.windows is None:
            return RunResult(messages, contract("ledger").empty().to_arrow(), events)
        raise_if_held(outcome.stream, request.period)
        return RunResult(messages, outcome.windows.to_arrow(), events)

    def release(
        self, start: TimeLike = None, end: TimeLike = None, *, reason: str | None = None, engine: str = "local"
    ) -> pa.Table:
        """Publishes the range's held windows, and returns their ledger rows. With no arguments, it lists the held."""
        return release(self.settings, Period.of(start, end), reason, engine).to_arrow()

    def pending(self, start: TimeLike = None, end: TimeLike = None) -> pa.Table:
        """What `run` would compute."""
        return pipeline.pending_work(pipeline.Request(self.settings, Period.of(start, end))).to_arrow()

    def lineage(self, table: str, where: Mapping[str, object] | None = None, *, limit: int = 1) -> list[dict[str, Any]]:
        """The run, code version, settings and input of the newest rows that have the values in `where`."""
        from groundswell.curation.tracing import trace

        return trace(self.settings, table, where or {}, limit)

    def past_settings(self) -> pa.Table:
        return past_settings.history(open_for_reading(self.settings)).to_arrow()

    def restore_settings(self, settings_id: str, *, engine: str = "local") -> list[str]:
        """Puts earlier settings in force, and recomputes what they change. Returns the messages."""
        messages: list[str] = []
        past_settings.restore(self.settings, settings_id, engine, messages.append)
        return messages

    def compare(self, trial: str, start: TimeLike = None, end: TimeLike = None, *, top: int = 20) -> pa.Table:
        from groundswell.curation.comparing import compare

        comparison = compare(self.settings, trial, Period.of(start, end), top)
        for remark in comparison.remarks:
            log.warning(remark)
        return comparison.rows.to_arrow()

    def show(
        self,
        table: str,
        start: TimeLike = None,
        end: TimeLike = None,
        *,
        collection: str | None = None,
        interest: str | None = None,
    ) -> pa.Table:
        parts = read_shown(open_for_reading(self.settings), table, Period.of(start, end), collection)
        if interest:
            return pl.concat(by_interest(self.settings, table, parts, interest)).to_arrow()
        return pl.concat(parts).to_arrow().cast(contract(table).arrow_schema)

    def sql(self, query: str) -> pa.Table:
        from groundswell.lake.query.sql import query_parts

        return pl.concat(query_parts(self.settings, query)).to_arrow()

    def crawl(self, *sources: str) -> CrawlResult:
        """Polls every source, then fetches for the open collections. Named sources are only polled."""
        from groundswell.crawl.expand import poll_and_expand

        polls, expanded = poll_and_expand(self.settings, sources)
        return CrawlResult(polls.to_arrow(), expanded)

    def status(self) -> pa.Table:
        from groundswell.crawl import status

        return status(self.settings).to_arrow()

    def reading(
        self, order: str = "citations", *, max_wait: timedelta | str = "6h", take: int | None = None
    ) -> pa.Table:
        """The first stories that wait to be read. Those returned with `take` leave the queue."""
        from groundswell.app.api.reading import read_queue

        return read_queue(self.settings, order, max_wait, take).to_arrow()

    def collect(
        self,
        name: str | None = None,
        query: str | None = None,
        *,
        since: TimeLike = None,
        area: PathName | None = None,
        links: "Links | None" = None,
        event: str | None = None,
        title: str | None = None,
        description: str | None = None,
        curator: str | None = None,
        subjects: Sequence[str] | None = None,
        rights: str | None = None,
        close: bool = False,
        dismiss: bool = False,
        merge_into: str | None = None,
        undo: bool | int = False,
        by: str | None = None,
    ) -> list[str]:
        """Returns what it did, as the command prints it."""
        from groundswell.curation.collecting import collect

        messages: list[str] = []
        given: dict[str, Any] = {"query": query, "since": since, "area": area, "links": links, "event": event}
        given |= {"title": title, "description": description, "curator": curator, "subjects": subjects}
        given |= {"rights": rights, "close": close, "dismiss": dismiss, "merge_into": merge_into, "undo": undo}
        collect(self.settings, name, **given, by=by, say=messages.append)
        return messages

    def voices(self, collection: str | None = None, *, top: int | None = None, author: str | None = None) -> pa.Table:
        from groundswell.stages.voices.current import leading_voices

        return leading_voices(self.settings, collection, top=top, author=author).to_arrow()

    def refit(self, ratings: PathName, collection: str | None = None) -> "Fit":
        """Fits masir's weights to a file of authors and ratings. Nothing is stored."""
        from groundswell.curation.ratings import refit

        return refit(self.settings, Path(ratings), collection, log.warning)

    def rank(
        self,
        links: "Links",
        query: str,
        *,
        since: TimeLike = None,
        near: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> pa.Table:
        """`links` is a file, a table or URLs. Those that are unusable are logged as warnings."""
        from groundswell.stages.seeds.standalone import rank_links, subject_of

        return rank_links(links, subject_of(query, since=since, near=near), self.settings, mapping=mapping).to_arrow()

    def review(
        self,
        decision: str | None = None,
        *targets: str,
        collection: str | None = None,
        as_domain: bool = False,
        note: str | None = None,
        curator: str | None = None,
    ) -> pa.Table:
        """Accepts, rejects, pins, blocks or undoes the targets, or gives their `history`. Or lists the held seeds."""
        from groundswell.curation.review import decide, held, history, undo

        if decision is None:
            return held(self.settings, collection=collection).to_arrow()
        if decision == "history":
            return history(self.settings, targets, collection=collection, as_domain=as_domain).to_arrow()
        if decision == "undo":
            return undo(self.settings, targets, collection=collection, as_domain=as_domain, curator=curator).to_arrow()
        return decide(
            self.settings, decision, targets, collection=collection, as_domain=as_domain, note=note, curator=curator
        ).to_arrow()

    def review_sheet(self, file: PathName, *, collection: str | None = None, top: int = 0) -> int:
        """Writes a sheet of the held seeds and each collection's `top` ones, and returns the number of its rows."""
        from groundswell.curation.review import write_sheet

        return write_sheet(self.settings, file, collection=collection, top=top)

    def review_import(
        self, file: PathName, *, collection: str | None = None, curator: str | None = None, newer: "IfNewer" = "stop"
    ) -> pa.Table:
        from groundswell.curation.review import import_sheet

        return import_sheet(self.settings, file, collection=collection, curator=curator, newer=newer).to_arrow()

    def serve(
        self, *, port: int = 0, curator_header: str | None = None, public_url: str | None = None
    ) -> "AbstractContextManager[Serving]":
        """The review desk, open for the length of a `with` block. Its `link` has the secret."""
        from groundswell.report.desk.server import serving

        return serving(self.settings, port=port, curator_header=curator_header, public_url=public_url)

    def check_seeds(self, night: date | str | None = None) -> str:
        """Fetches exported seeds again, and looks the night's up in the configured archives. Returns a summary."""
        from groundswell.curation.archives.rechecks import check_seeds

        return check_seeds(self.settings, night)

    def export(self, night: date | str | None = None, *, rebuild: date | str | None = None) -> "Export":
        from groundswell.curation import exports

        return exports.export(self.settings, night) if rebuild is None else exports.rebuild(self.settings, rebuild)

    def captured(
        self, *files: PathName, night: date | str | None = None, collection: str | None = None, full: bool = False
    ) -> CapturedResult:
        from groundswell.curation.archives.captured import captured

        found = captured(self.settings, files, night=night, collection=collection, full=full)
        return CapturedResult(found.seeds.to_arrow(), found.night, found.is_full_list, found.warnings)

    def profile(
        self, *collections: PathName, fetch: bool = False, mapping: Mapping[str, str] | None = None
    ) -> ProfileResult:
        """Each is a collection's name, or else a file or folder. With none, all the lake's collections."""
        from groundswell.curation.profiling.standalone import profile

        found = profile(collections, self.settings, fetch=fetch, mapping=mapping)
        tables = (found.profiles, found.distances, found.profile_counts, found.post_classes)
        return ProfileResult(*(table.to_arrow() for table in tables))

    def refind(
        self,
        *files: PathName,
        measure: str = "rates",
        by_page: bool = False,
        as_published: bool = False,
        collection: str | None = None,
        start: TimeLike = None,
        end: TimeLike = None,
        mapping: Mapping[str, str] | None = None,
    ) -> pa.Table:
        """With no files, it measures the lake's saved results."""
        from groundswell.stages.refind.measuring import refind

        return refind(
            files,
            self.settings,
            measure,
            by_page=by_page,
            as_published=as_published,
            collection=collection,
            period=Period.of(start, end),
            mapping=mapping,
        ).to_arrow()

    def save_search_results(self) -> "Saved":
        from groundswell.crawl.expand.searches import save_results

        return save_results(self.settings)

    def report(self, *, rebuild: bool = False) -> "Report":
        from groundswell.report import write_report

        return write_report(self.settings, rebuild=rebuild)

    def alerts(self) -> pa.Table:
        """Raises what is due, in the feed and by webhook, and returns the new rows of `alerts`."""
        from groundswell.ops.monitoring.alerts import raise_alerts

        return raise_alerts(self.settings).to_arrow()

    def validate(self, *tables: str, start: TimeLike = None, end: TimeLike = None) -> pa.Table:
        """Checks published tables against their contracts and the user's expectations. A failure raises nothing."""
        from groundswell.ops.validating import validate

        return validate(self.settings, tables, Period.of(start, end)).to_arrow()

    def metrics(self) -> str:
        """In Prometheus's text format."""
        from groundswell.ops.monitoring.metrics import metrics

        return metrics(self.settings).decode()

    def maintain(self, *, dry_run: bool = False, now: bool = False, engine: str = "local") -> MaintenanceResult:
        """Covers every stream, unless this object was given one. `now` promises that nothing else uses the lake."""
        from groundswell.ops.maintenance import maintain

        change_log = maintain(self.settings, self._named_stream, dry_run=dry_run, at_once=now, engine_name=engine)
        return MaintenanceResult.of(change_log)

    def forget(
        self, *authors: str, source: str | None = None, dry_run: bool = False, engine: str = "local"
    ) -> MaintenanceResult:
        from groundswell.ops.maintenance import forget

        if self._named_stream:
            raise SettingsError("An author is forgotten in every stream, so open the lake without `stream`.")
        return MaintenanceResult.of(forget(self.settings, authors, source, dry_run=dry_run, engine_name=engine))

    def forgotten(self, *authors: str, source: str | None = None) -> pa.Table:
        """The list holds digests, so it shows only names that are given."""
        from groundswell.ops.maintenance import forgotten_authors

        return forgotten_authors(self.settings, authors, source).to_arrow()

    def lift(self, *authors: str, source: str | None = None, dry_run: bool = False) -> pa.Table:
        """Lets forgotten authors be stored again."""
        from groundswell.ops.maintenance import lift

        return lift(self.settings, authors, source, dry_run=dry_run).to_arrow()

    @staticmethod
    def entities(*dumps: PathName, output: PathName = "entities.index") -> "Built":
        from groundswell.ingest.entities.build import build_index

        return build_index(list(map(Path, dumps)), Path(output).expanduser().absolute())

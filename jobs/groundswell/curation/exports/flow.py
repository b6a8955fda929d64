"""Makes a night's matrix, gates it, and publishes the night."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from importlib.metadata import version

import polars as pl

from groundswell.config import Settings
from groundswell.curation.exports.forecast import forecast, outlook_of
from groundswell.curation.exports.gathering import as_of, with_since
from groundswell.curation.exports.history import previous_night
from groundswell.curation.exports.matrix import REVISION, TABLE, CollectionFacts, Facts, read_facts, read_matrix
from groundswell.curation.exports.nights import cutoff_of, night_meant, parse_night
from groundswell.curation.exports.package import copy_if_intact, write_night
from groundswell.curation.exports.selection import WITHDRAWN, publishable, without_accounts
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.exports.summary import Export
from groundswell.curation.exports.urgency import by_urgency
from groundswell.curation.exports.wacz import with_captures
from groundswell.curation.review.verdicts import NO_COLLECTION, redirects
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.gates import gate, warm_up
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.sources.health import status
from groundswell.stages.collections.changes import Curated
from groundswell.times import midnight


def export(settings: Settings, night: date | str | None = None, *, now: datetime | None = None) -> Export:
    """Publishes `night`, by default tonight. A night that later ones have built on is rebuilt, never changed."""
    now = now or datetime.now(UTC)
    with _locked_store(settings) as store:
        matrices = store.matrices()
        night = night_meant(settings.export, night, matrices, now)
        if night in matrices and night < max(matrices):
            return _rebuilt(store, night)
        return _publish(store, *_made(store.lake, settings, night, matrices, now), is_rebuilt=False)


def rebuild(settings: Settings, night: date | str) -> Export:
    """Writes a published night's files again from its saved matrix, under the settings saved with it."""
    with _locked_store(settings) as store:
        return _rebuilt(store, published_night(night, store.matrices()))


def published_night(night: date | str, matrices: dict[date, LakePath]) -> date:
    if (night := parse_night(night)) not in matrices:
        published = f"The latest nights are {', '.join(map(str, list(matrices)[-5:]))}." if matrices else "None is."
        raise LakeError(f"The night of {night} was never published. {published}")
    return night


def seeds_to_list(settings: Settings, night: date | str | None, now: datetime) -> pl.DataFrame:
    """What `export` would list, each seed with its `since`. Nothing is published."""
    lake = open_for_reading(settings)
    matrices = ExportStore(lake).matrices()
    rows, _ = _selected(lake, settings, night_meant(settings.export, night, matrices, now), now)
    return rows.filter(status="listed")


@contextmanager
def _locked_store(settings: Settings) -> Iterator[ExportStore]:
    lake = open_for_reading(settings)
    warm_up()
    with lake.lease("export"):
        yield ExportStore(lake)


def _selected(
    lake: Lake, settings: Settings, night: date, now: datetime
) -> tuple[pl.DataFrame, dict[str, CollectionFacts]]:
    ranked = as_of(lake, settings, cutoff_of(night, settings.export), now)
    outlook = outlook_of(lake, settings, night, ranked.collections)
    rows = forecast(ranked.seeds, ranked.decisions, redirects(lake), outlook)
    labels = dict(ranked.collections.select("collection", without_accounts("label")).rows())
    facts, closed = ranked.facts, set(outlook.closed)
    for name in {*facts, *rows.filter(pl.col("collection") != NO_COLLECTION)["collection"]}:
        known, own = facts.setdefault(name, CollectionFacts()), outlook.curated.get(name, Curated())
        known.is_dismissed, known.part_of = bool(own.dismissed_at), outlook.wholes.get(name)
        known.is_closed = name in closed or known.is_dismissed or bool(known.part_of)
        known.title, known.description = own.title or labels.get(name), own.description
        known.curator, known.subjects, known.rights = own.curator, own.subjects, own.rights
    return with_since(outlook.collections, rows), facts


def _made(
    lake: Lake, settings: Settings, night: date, matrices: dict[date, LakePath], now: datetime
) -> tuple[pl.DataFrame, Facts]:
    cutoff, stream = cutoff_of(night, settings.export), Stream.as_pinned(settings)
    rows, collections = _selected(lake, settings, night, now)
    counts = rows.group_by("collection").agg((pl.col("status") == name).sum().alias(f"n_{name}") for name in WITHDRAWN)
    n_held = rows.filter(status="held")["url"].n_unique()
    rows = publishable(rows)
    for name in rows["collection"].unique():
        collections.setdefault(name, CollectionFacts())
    for count in counts.filter(pl.col("collection").is_in(list(collections))).to_dicts():
        name = count.pop("collection")
        collections[name] = collections[name].model_copy(update=count)
    rows = by_urgency(lake, rows, collections, cutoff)
    if settings.export.wacz:
        rows = with_captures(lake, rows)
    facts = Facts(
        software=f"Groundswell {version('groundswell')}",
        revision=REVISION,
        stream=lake.stream,
        night=night,
        previous_night=previous_night(matrices, night),
        cutoff=cutoff,
        created_at=now,
        first_created_at=read_facts(matrices[night]).first_created_at if night in matrices else now,
        # The other settings, and a source's last error, may name accounts that are followed or hold a token.
        settings=stream.settings.model_dump(mode="json", include={"export", "seeds", "remit"}),
        sources=json.loads(status(settings, now).drop("error").write_json()),
        n_held=n_held,
        collections=dict(sorted(collections.items())),
    )
    terms = contract(TABLE)
    return terms.conform(rows.with_columns(night=midnight(night))).sort(terms.order or [], nulls_last=True), facts


def _rebuilt(store: ExportStore, night: date) -> Export:
    path = store.matrices()[night]
    return _publish(store, read_matrix(path), read_facts(path), is_rebuilt=True)


def _publish(store: ExportStore, matrix: pl.DataFrame, facts: Facts, *, is_rebuilt: bool) -> Export:
    gate(store.lake, TABLE, matrix)
    # One process writes a whole night.
    with store.lake.staging(is_local=True) as folder:
        # This release would write an earlier one's night differently.
        manifest = copy_if_intact(store, facts.night, folder) if facts.revision != REVISION else None
        manifest = manifest or write_night(folder, store.lake, matrix, facts)
        replaced = store.publish(facts.night, folder)
    latest = store.latest if facts.night == max(store.matrices()) else None
    return Export(facts.night, store.folder_of(facts.night), latest, is_rebuilt, manifest, replaced)

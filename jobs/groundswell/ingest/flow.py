"""The order of an ingest: read every file, gate all that they gave, then store it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError, LakeError
from groundswell.ingest.accounts import note_accounts, note_notices, remove_gone
from groundswell.ingest.batch import Reading
from groundswell.ingest.chunks import Chunks, grouped
from groundswell.ingest.columns import check_mapping
from groundswell.ingest.doubles import join_doubles
from groundswell.ingest.downloads import without_other_parts
from groundswell.ingest.files import find_files
from groundswell.ingest.numbering import refuse_shared_ids
from groundswell.ingest.pages import store_pages
from groundswell.ingest.spool import KINDS, TABLES, Part, Spooled, read_parts, rejects_file, scan, spool_file
from groundswell.ingest.summary import LEFT_OUT, IngestSummary
from groundswell.lake import gates
from groundswell.lake.files import replacing
from groundswell.lake.ingests import LEASE, Ingest
from groundswell.lake.layout import Lake
from groundswell.lake.posts import PostStore
from groundswell.lake.versions import UNSTATED
from groundswell.paths import LakePath
from groundswell.progress import progress
from groundswell.runtime.engines import Engine, open_engine

REWRITTEN = "edits that replaced most of a post's words"
DOUBLES = "copies without their source or their whole id, joined to the post that has it"


def ingest(
    paths: Iterable[str | Path] | str | Path,
    settings: Settings,
    *,
    mapping: Mapping[str, str] | None = None,
    engine: Engine | None = None,
) -> IngestSummary:
    """Stores the posts in files and folders. If any file is refused or a gate fails, nothing is stored."""
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    check_mapping(mapping or {})
    found = without_other_parts(find_files(paths))
    if not found.files:
        raise InputError(f"There are no files to ingest in {', '.join(map(str, paths)) or 'an empty list'}.")
    gates.warm_up()
    readings = [Reading(file, settings, dict(mapping or {})) for file in found.files]
    engine = engine or open_engine("local", settings)
    with _spool_folder(settings, engine) as folder:
        files = engine.map(partial(spool_file, folder), readings, "Reading")
        parts = {kind: [part for file in files for part in file.parts[kind]] for kind in KINDS}
        lake = Lake.open(settings, create=True)
        tables = {table: Chunks(table, parts[table]) for table in TABLES if parts[table]}
        _gate(lake, tables, files)
        notes = sum((file.notes for file in files), Counter[str]())
        if "posts" in tables and "id" not in (mapping or {}) and any(file.is_table for file in files):
            notes[REWRITTEN] = refuse_shared_ids(files, tables["posts"], PostStore(lake))
        with lake.lease(LEASE):
            record = Ingest.begin(lake, [file.address for file in files], dict(mapping or {}))
            counts = _store(lake, record, tables, parts, notes)
            for file in files:
                _publish_rejects(lake, file)
            record.save(lake, state="stored", counts=counts)
    return IngestSummary(
        batch=record.id,
        files=len(files),
        rows=sum(file.count("posts", "rejects") for file in files) + sum(notes[note] for note in LEFT_OUT),
        reasons=dict(sum((file.reasons for file in files), Counter[str]()).most_common()),
        notes=dict(+notes),
        skipped=tuple(found.skipped),
        **counts,
    )


@contextmanager
def _spool_folder(settings: Settings, engine: Engine) -> Iterator[LakePath]:
    """In the lake's own staging folder, where maintenance finds what a kill leaves."""
    if Lake.exists(settings):
        with Lake.open(settings).staging(is_local=engine.is_local) as folder:
            yield folder
        return
    lake = Lake.to_be(settings)
    staging = lake.root / "staging"
    absent = [Path(path) for path in (staging, *staging.parents) if lake.store.is_local and not path.exists()]
    try:
        with ExitStack() as held:
            try:
                folder = held.enter_context(lake.staging(is_local=engine.is_local))
            except OSError as error:
                raise LakeError(f"Cannot create a lake at {lake.root}: {error.strerror}.") from None
            yield folder
    except BaseException:
        # A refused file leaves no empty lake behind.
        with suppress(OSError):
            for path in filter(Path.exists, absent):
                path.rmdir()
        raise


def _gate(lake: Lake, tables: Mapping[str, Chunks], files: list[Spooled]) -> None:
    for table, chunks in tables.items():
        read = partial(_without_marks, chunks)
        gates.check(lake, table, [gates.evidence(table, rows) for rows in read()], read)
    rejects = [_rejects(file.address, group) for file in files for group in grouped(file.parts["rejects"])]
    if rejects:
        proofs = [gates.evidence("rejects", rows.collect()) for rows in rejects]
        gates.check(lake, "rejects", proofs, lambda: (rows.collect() for rows in rejects))


def _without_marks(chunks: Chunks) -> Iterator[pl.DataFrame]:
    return (rows.drop(UNSTATED, strict=False) for rows in chunks)


def _store(
    lake: Lake, record: Ingest, tables: Mapping[str, Chunks], parts: Mapping[str, list[Part]], notes: Counter[str]
) -> dict[str, int]:
    counts = Counter(added=0, edited=0, unchanged=0, deleted=0)
    store = PostStore(lake)
    n_named_gone = sum(note_accounts(lake, read_parts(group)) for group in grouped(parts["accounts"]))
    with progress("Storing", sum(chunks.n_rows for chunks in tables.values()), "rows") as advance:
        for rows in tables.get("posts", ()):
            counts.update(asdict(changes := store.upsert(rows.with_columns(**record.provenance))))
            if n_doubles := join_doubles(store, rows["created_at"], record):
                notes[DOUBLES] += n_doubles
                counts.update(added=-min(n_doubles, changes.added), repeated=min(n_doubles, changes.added))
            advance(rows.height)
        for rows in tables.get("pages", ()):
            store_pages(lake, rows, record)
            counts["pages"] += rows.height
            advance(rows.height)
    for group in grouped(parts["gone_authors"]):
        note_notices(lake, read_parts(group))
    for group in grouped(parts["deleted"]):
        counts["deleted"] += store.delete(read_parts(group))
    if n_named_gone or parts["gone_authors"]:
        counts["deleted"] += remove_gone(lake)
    if posts := tables.get("posts"):
        counts.update(repeated=len(posts.repeats.positions), conflicting=posts.repeats.differing.height)
    return counts


def _rejects(address: str, parts: list[Part]) -> pl.LazyFrame:
    numbered = scan(parts).with_row_index("number", offset=1)
    return numbered.select(pl.lit(address).alias("file"), pl.col("number").cast(pl.Int64), "line", "reason", "detail")


def _publish_rejects(lake: Lake, file: Spooled) -> None:
    target = rejects_file(lake, file.address)
    if file.reasons:
        with replacing(target) as draft:
            _rejects(file.address, file.parts["rejects"]).sink_parquet(draft)
    else:
        target.unlink(missing_ok=True)

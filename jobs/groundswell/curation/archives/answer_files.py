"""Keeps a crawl's answers in files, so that memory does not grow with it and a redirect can end in another file."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from os import fspath
from uuid import uuid4

import polars as pl

from groundswell.curation.archives.answers import Answer, page_key
from groundswell.curation.archives.crawl_files import answers_in
from groundswell.curation.archives.known_texts import Wanted
from groundswell.curation.archives.outcomes import MOST_REDIRECTS
from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.paths import LakePath
from groundswell.progress import progress
from groundswell.runtime.engines.processes import BYTES_WORTH_PROCESSES, submit_to
from groundswell.runtime.spilling import scan_spilled, spill

ROWS_A_SPILL = 50_000
# Erasing a post reads a whole file.
SPILLS_A_FILE = 10
KEPT_FOR = timedelta(days=7)
NAME_TIME = "%Y%m%dT%H%M%S"
TYPES = {"at": pl.Datetime("us", "UTC"), "status": pl.Int64(), "is_revisit": pl.Boolean(), "is_indexed": pl.Boolean()}
SCHEMA = pl.Schema({name: TYPES.get(name, pl.String()) for name in Answer._fields})


def read_answers(
    paths: Sequence[LakePath], wanted: Wanted, staging: LakePath, workers: int | None
) -> tuple[list[LakePath], list[str]]:
    """The answers spilled in `staging`, and warnings. A large crawl is read on several cores, a file to each."""
    workers = workers if paths[1:] and sum(path.stat().st_size for path in paths) >= BYTES_WORTH_PROCESSES else 1
    readings = (submit_to(workers, _spill_answers, path, wanted, staging) for path in paths)
    files, warnings = list[LakePath](), list[str]()
    with progress("Reading", len(paths), "files") as advance:
        for reading in readings if workers == 1 else list(readings):
            written, faults = reading.result()
            files += written
            warnings += faults
            advance(1)
    return files, warnings


def _spill_answers(path: LakePath, wanted: Wanted, staging: LakePath) -> tuple[list[LakePath], list[str]]:
    files, warnings = list[LakePath](), list[str]()
    answers = answers_in(path, wanted, warnings)
    while batch := list(islice(answers, ROWS_A_SPILL)):
        files.append(spill(pl.DataFrame(dict(zip(SCHEMA, zip(*batch, strict=True), strict=True)), SCHEMA), staging))
    return files, warnings


def remember(lake: Lake, spills: Sequence[LakePath]) -> tuple[list[LakePath], list[LakePath]]:
    """Keeps the answers in the cache. Returns their files there, and all those of the last days."""
    folder, now, kept = lake.folder("cache", "captured"), datetime.now(UTC), []
    for start in range(0, len(spills), SPILLS_A_FILE):
        kept.append(folder / f"{now:{NAME_TIME}}-{uuid4().hex}.parquet")
        with replacing(kept[-1]) as draft:
            scan_spilled(*spills[start : start + SPILLS_A_FILE]).sink_parquet(draft)
    for file in remembered(lake):
        if file.name < f"{now - KEPT_FOR:{NAME_TIME}}":
            file.unlink()
    return kept, remembered(lake)


def remembered(lake: Lake) -> list[LakePath]:
    return sorted(lake.folder("cache", "captured").glob("*.parquet"))


def answers_for(files: Sequence[LakePath], keys: Collection[str]) -> pl.DataFrame:
    is_asked = pl.col("key").is_in(pl.Series(list(keys), dtype=pl.String).implode())
    parts = (
        pl.scan_parquet(fspath(file), glob=False, hive_partitioning=False).filter(is_asked).collect() for file in files
    )
    return pl.concat([pl.DataFrame(schema=SCHEMA), *parts]).unique().sort("at", "url", "status", "location")


def answers_from(files: Sequence[LakePath], keys: Collection[str]) -> dict[str, list[Answer]]:
    """By key: the answers for these keys, and for all that they redirect to."""
    found: defaultdict[str, list[Answer]] = defaultdict(list)
    asked: set[str] = set()
    for _ in range(MOST_REDIRECTS + 1):
        if not (keys := set(keys) - asked):
            break
        asked |= keys
        rows = answers_for(files, keys)
        for answer in map(Answer._make, rows.iter_rows()):
            found[answer.key].append(answer)
        keys = {key for location in rows["location"].drop_nulls().unique() if (key := page_key(location))}
    return dict(found)

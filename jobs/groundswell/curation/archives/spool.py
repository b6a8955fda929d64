"""Keeps a crawl's answers in Parquet, so that memory does not grow with it and a redirect can end in another file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import polars as pl

from groundswell.curation.archives.answers import Answer, page_key
from groundswell.curation.archives.crawl_files import answers_in
from groundswell.curation.archives.known_texts import Wanted
from groundswell.curation.archives.outcomes import MOST_REDIRECTS
from groundswell.lake import Lake
from groundswell.lake.files import put_in_place
from groundswell.progress import progress
from groundswell.runtime.engines.processes import BYTES_WORTH_PROCESSES, submit_to

ROWS_A_FILE = 50_000
KEPT_FOR = timedelta(days=7)
NAME_TIME = "%Y%m%dT%H%M%S"
TYPES = {"at": pl.Datetime("us", "UTC"), "status": pl.Int64(), "is_revisit": pl.Boolean(), "is_indexed": pl.Boolean()}
SCHEMA = pl.Schema({name: TYPES.get(name, pl.String()) for name in Answer._fields})


def spooled(paths: Sequence[Path], wanted: Wanted, staging: Path, workers: int | None) -> tuple[list[Path], list[str]]:
    """The files written to `staging`, and warnings. A large crawl is read on several cores, a file to each."""
    workers = workers if sum(path.stat().st_size for path in paths) >= BYTES_WORTH_PROCESSES else 1
    readings = (submit_to(workers, _spool, path, wanted, staging / str(number)) for number, path in enumerate(paths))
    files, warnings = list[Path](), list[str]()
    with progress("Reading", len(paths), "files") as advance:
        for reading in readings if workers == 1 else list(readings):
            written, faults = reading.result()
            files += written
            warnings += faults
            advance(1)
    return files, warnings


def _spool(path: Path, wanted: Wanted, stem: Path) -> tuple[list[Path], list[str]]:
    files, warnings = list[Path](), list[str]()
    answers = answers_in(path, wanted, warnings)
    while batch := list(islice(answers, ROWS_A_FILE)):
        files.append(stem.with_suffix(f".{len(files)}.parquet"))
        pl.DataFrame(dict(zip(SCHEMA, zip(*batch, strict=True), strict=True)), SCHEMA).write_parquet(files[-1])
    return files, warnings


def remember(lake: Lake, files: Iterable[Path]) -> list[Path]:
    """Moves the files to the cache, and returns them with those of the last days."""
    folder, now = lake.folder("cache", "captured"), datetime.now(UTC)
    for file in files:
        put_in_place(file, folder / f"{now:{NAME_TIME}}-{file.parent.name}-{file.name}")
    for file in remembered(lake):
        if file.name < f"{now - KEPT_FOR:{NAME_TIME}}":
            file.unlink()
    return remembered(lake)


def remembered(lake: Lake) -> list[Path]:
    return sorted(lake.folder("cache", "captured").glob("*.parquet"))


def answers_for(files: Sequence[Path], keys: Collection[str]) -> pl.DataFrame:
    is_asked = pl.col("key").is_in(pl.Series(list(keys), dtype=pl.String).implode())
    parts = (pl.scan_parquet(file, glob=False, hive_partitioning=False).filter(is_asked).collect() for file in files)
    return pl.concat([pl.DataFrame(schema=SCHEMA), *parts]).unique().sort("at", "url", "status", "location")


def answers_from(files: Sequence[Path], keys: Collection[str]) -> dict[str, list[Answer]]:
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

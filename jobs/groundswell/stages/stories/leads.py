"""What first stories tell the other stages. Each function reads published tables only."""

from collections import Counter, defaultdict
from contextlib import suppress
from datetime import date, timedelta

import polars as pl
import pyarrow as pa

from groundswell.hashing import stable_hash
from groundswell.lake import Lake
from groundswell.lake.cache import measured_together
from groundswell.lake.contents import MODULUS
from groundswell.lake.contracts import contract
from groundswell.lake.files import scan_parquet
from groundswell.lake.layout import day_of
from groundswell.lake.ledger import UNREADABLE
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime import fingerprints
from groundswell.runtime.batches import read_in_parts
from groundswell.times import Period

TELLING_TERMS = 6


def follow_up_terms(lake: Lake, period: Period, story_ids: pl.Series) -> pl.DataFrame:
    """`story_id` and `terms`: what the follow-ups in `period` say, which may have drifted far from the first post."""
    follow_ups = _scan(lake, period).filter(~pl.col("is_first"), pl.col("story_id").is_in(story_ids.implode()))
    counted = follow_ups.select("story_id", "terms").explode("terms").group_by("story_id", "terms").len()
    commonest = counted.sort("len", "terms", descending=[True, False]).group_by("story_id")
    return commonest.agg(pl.col("terms").head(TELLING_TERMS)).collect(engine="streaming")


def first_reports(stream: Stream, period: Period, ids: pl.Series) -> pl.DataFrame:
    """The `source` and `id` of the first stories posted in `period` that have one of `ids`, in no order."""
    firsts = _scan(stream.lake, period).filter("is_first").join(ids.to_frame("id").lazy(), on="id", how="semi")
    return firsts.select("source", "id").collect(engine="streaming")


def first_report_versions(lake: Lake) -> dict[date, list[str]]:
    """For each day, fingerprints of what `first_reports` can tell.

    A late post changes the novelty of all later posts a little, and so every later file, but seldom which are first.
    """
    days, files = defaultdict(list), fingerprints.of_files(lake, "stories")
    for path, version in measured_together(lake, "first_reports", files, _first_reports_versions).items():
        days[day_of(path)].append(version)
    return dict(days)


def _first_reports_versions(files: list[LakePath]) -> list[str]:
    key, totals = pl.concat_str("source", "id", pl.col("created_at").dt.epoch("us"), separator="\0"), Counter[int]()
    # A damaged file is for its own stage to find and replace.
    with suppress(*UNREADABLE, pa.ArrowException):
        for part in read_in_parts(files, ["source", "id", "created_at", "is_first"]):
            totals.update(dict(part.filter("is_first").group_by("file").agg(stable_hash(key).sum()).iter_rows()))
        return [str(totals[place] % MODULUS) for place in range(len(files))]
    return [own for path in files for own in _first_reports_versions([path])] if files[1:] else [""]


def source_ranks(lake: Lake) -> pl.DataFrame:
    """The table `source_ranks`, leading source first. It is empty before the stage has run."""
    return read_table(lake, "source_ranks")


def _scan(lake: Lake, period: Period) -> pl.LazyFrame:
    # A slice is named for its windows' start, and a window may last up to a week.
    reach = Period(period.start and period.start - timedelta(days=7), period.end)
    files = ResultTable(lake, "stories").files(reach)
    if not files:
        return contract("stories").empty().lazy()
    return scan_parquet(files).filter(period.holds(pl.col("created_at")))

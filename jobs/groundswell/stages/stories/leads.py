"""What first stories tell the other stages. Each function reads published tables only."""

from datetime import timedelta

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.files import for_polars
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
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


def source_ranks(lake: Lake) -> pl.DataFrame:
    """The table `source_ranks`, leading source first. It is empty before the stage has run."""
    return read_table(lake, "source_ranks")


def _scan(lake: Lake, period: Period) -> pl.LazyFrame:
    # A slice is named for its windows' start, and a window may last up to a week.
    reach = Period(period.start and period.start - timedelta(days=7), period.end)
    files = ResultTable(lake, "stories").files(reach)
    if not files:
        return contract("stories").empty().lazy()
    rows = pl.scan_parquet(for_polars(files), hive_partitioning=False, glob=False)
    return rows.filter(period.holds(pl.col("created_at")))

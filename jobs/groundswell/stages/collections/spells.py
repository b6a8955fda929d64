"""The spells for which a collection tracked its authors, and the posts that they cover."""

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.times import Period

AUTHOR = ["source", "author"]


def read_spells(lake: Lake) -> pl.DataFrame:
    return StoreTable(lake, "tracked").scan().select("collection", *AUTHOR, "posts_from", "until").collect()


def within(spells: pl.DataFrame, period: Period) -> list[tuple[object, ...]]:
    """The spells cut to a bounded period, so that a swap outdates only the days it bears on."""
    if spells.is_empty():
        return []
    cut = spells.select(
        *AUTHOR, start=pl.max_horizontal("posts_from", period.start), end=pl.min_horizontal("until", period.end)
    )
    return sorted(set(cut.filter(pl.col("start") < pl.col("end")).iter_rows()))


def by_voices(posts: pl.LazyFrame, spells: pl.DataFrame) -> pl.LazyFrame:
    time = pl.col("created_at")
    theirs = posts.filter(pl.col("author").is_in(spells["author"].implode())).join(spells.lazy(), on=AUTHOR)
    covered = theirs.filter(time >= pl.col("posts_from"), (time < pl.col("until")).fill_null(True))
    return covered.unique(["source", "id"]).select(posts.collect_schema().names())

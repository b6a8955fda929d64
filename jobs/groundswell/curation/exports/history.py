"""What earlier exports have told the archive about each seed, and which seeds it has got or is owed again."""

from datetime import date

import polars as pl

from groundswell.curation.exports.matrix import TABLE
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import scan_parquet
from groundswell.paths import LakePath
from groundswell.times import midnight

SEED = ["collection", "url"]
MARKS = ["was_last_night", "was_delivered", "was_in_replaced_export", "was_retracted_tonight"]
RETRIES_OF_THE_DEAD = 1


def previous_night(matrices: dict[date, LakePath], night: date) -> date | None:
    return max((earlier for earlier in matrices if earlier < night), default=None)


def handed_over(matrices: dict[date, LakePath], night: date) -> pl.DataFrame:
    """The seeds that an archive may hold, each with MARKS and when it was listed and retried. Any may need retracting.

    An earlier export of `night` itself counts only towards that, so exporting again does not shrink the delta.
    """
    terms = contract(TABLE)
    # A night keeps the columns of the release that wrote it.
    rows = scan_parquet([path for day, path in matrices.items() if day <= night], terms.polars_schema)
    is_earlier, change = pl.col("night") < midnight(night), pl.col("change")
    listed_on = pl.col("night").filter(status="listed")
    retried_on = pl.col("night").filter(is_earlier, change == "retried")
    previous = midnight(previous_night(matrices, night) or night)
    return (
        rows.filter(change.is_not_null())
        .sort("night")
        .group_by(SEED)
        .agg(
            pl.col("domain").last(),
            pl.col("title", "language").drop_nulls().last(),
            pl.col("is_personal").any(),
            was_last_night=(is_earlier & (pl.col("night") == previous) & (pl.col("status") == "listed")).any(),
            was_delivered=change.filter(is_earlier, change != "dropped").last() != "retracted",
            was_in_replaced_export=(~is_earlier).any(),
            was_retracted_tonight=(~is_earlier & change.is_in(["retracted", "restored"])).any(),
            first_listed_on=listed_on.min(),
            last_listed_on=listed_on.max(),
            retried_on=retried_on.max(),
            n_retries=retried_on.len(),
            is_standing=change.filter(is_earlier).last() != "retracted",
        )
        .filter(pl.col("is_standing") | pl.col("was_in_replaced_export"))
        .drop("is_standing")
        .collect()
    )


def with_crawl_marks(lake: Lake, handed: pl.DataFrame, max_retries: int) -> pl.DataFrame:
    """Adds `is_captured` and `is_missed`. `handed` has each seed's `since` and its history.

    Only a report on a retry's own night, or a later one, earns the next. So a silent archive gets each miss once.
    """
    captures = StoreTable(lake, "captures").scan().select("url", "state", "captured_at", "is_dead", "night")
    gone = StoreTable(lake, "seed_checks").scan().filter(state="gone").select("url").collect()["url"]
    most = pl.when("is_dead").then(min(RETRIES_OF_THE_DEAD, max_retries)).otherwise(max_retries)
    is_missed = pl.all_horizontal(
        pl.col("state") == "missed",
        (pl.col("night") >= pl.col("retried_on").max().over("url")).fill_null(True),
        pl.col("n_retries").max().over("url") < most,
        ~pl.col("url").is_in(gone.implode()),
    )
    return handed.join(captures.collect(), on="url", how="left").select(
        *handed.columns,
        is_captured=(pl.col("captured_at") >= pl.col("since")).fill_null(False),
        is_missed=is_missed.fill_null(False),
    )

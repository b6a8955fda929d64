"""Which of the seeds that were handed over are captured, and which are owed another try."""

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable

RETRIES_OF_THE_DEAD = 1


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

"""Measures that a whole collection and each of its post classes share."""

import polars as pl

from groundswell.text.urls.domains import HOST
from groundswell.text.urls.shorteners import SHORTENERS

WRITTEN_HOST = pl.col("url").str.extract(HOST).str.to_lowercase().str.strip_prefix("www.")
IS_SHORTENED = WRITTEN_HOST.is_in(SHORTENERS)
HOST_OF_URL = pl.when(~IS_SHORTENED).then(WRITTEN_HOST).alias("host")
"""Null for a short link, since nothing tells where it leads."""
# Sums of floats differ in their last digits between machines.
DIGITS = 6


def diversity(values: pl.Expr) -> pl.Expr:
    """0 if all are the same and 1 if all differ. One value alone is both, so it gives null."""
    values = values.drop_nulls()
    return pl.when(values.len() > 1).then((values.n_unique().cast(pl.Int64) - 1) / (values.len().cast(pl.Int64) - 1))


def days_before_collected(time: str) -> pl.Expr:
    return (pl.col("collected_at") - pl.col(time)).dt.total_seconds() / 86_400


# A page that claims a date after it was collected has been revised since.
AGE = days_before_collected("published_at").clip(0)

"""A join for frames that are too large to copy."""

import polars as pl


def with_matches(rows: pl.DataFrame, others: pl.DataFrame, on: str | list[str]) -> pl.DataFrame:
    """A left join with the first match of each row. Unlike Polars' own, it shares the columns of `rows`."""
    firsts = others.unique(on, keep="first")
    return rows.hstack(rows.select(on).join(firsts, on=on, how="left", maintain_order="left").drop(on))

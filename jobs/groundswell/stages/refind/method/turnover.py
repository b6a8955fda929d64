"""Replacement and new-story rates, overlap and recall: what one set of results shares with a later one."""

import polars as pl

from groundswell.stages.refind.method.sightings import SEARCH

PERIOD_DAYS = {"day": 1, "week": 7, "month": 31}
KEPT, BEFORE, AFTER = pl.col("n_kept"), pl.col("n_links"), pl.col("n_links_after")


def rates(seen: pl.DataFrame, *, by_page: bool = False) -> pl.DataFrame:
    """Means over neighbouring blocks of observed days. They are null where a search has only one block."""
    groups = [*SEARCH, "page"] if by_page else SEARCH
    seen = seen.drop_nulls(groups)
    parts = [
        _neighbours(seen, groups, n_days)
        .group_by(groups)
        .agg(period=pl.lit(period), replacement_rate=_mean(1 - KEPT / BEFORE), new_story_rate=_mean(1 - KEPT / AFTER))
        for period, n_days in PERIOD_DAYS.items()
    ]
    return pl.concat(parts).sort(groups, maintain_order=True)


def daily_loss(seen: pl.DataFrame) -> pl.DataFrame:
    """Each search's `daily_loss`: its replacement rate, with a loss over a gap spread across the gap's days."""
    gap = (pl.col("day_after") - pl.col("day")).dt.total_days()
    return _neighbours(seen, SEARCH, 1).group_by(SEARCH).agg(daily_loss=_mean(1 - (KEPT / BEFORE) ** (1 / gap)))


def overlaps(seen: pl.DataFrame) -> pl.DataFrame:
    """How much of each calendar month's results a search on the last observed day finds again."""
    is_last = pl.col("day") == pl.col("day").max().over(SEARCH)
    last = seen.filter(is_last).select(*SEARCH, "link", searched_on="day")
    sizes = last.group_by(*SEARCH, "searched_on").agg(n_results=pl.len())
    months = seen.filter(~is_last).select(*SEARCH, "link", month=pl.col("day").dt.strftime("%Y-%m")).unique()
    shared = pl.col("n_refound")
    return (
        months.join(last, on=[*SEARCH, "link"], how="left")
        .group_by(*SEARCH, "month")
        .agg(n_links=pl.len(), n_refound=pl.col("searched_on").count())
        .join(sizes, on=SEARCH)
        .select(
            *(*SEARCH, "month", "n_links", "searched_on", "n_results", "n_refound"),
            overlap=shared / pl.min_horizontal("n_links", "n_results"),
            recall=shared / pl.col("n_links"),
        )
        .sort(*SEARCH, "month")
    )


def _neighbours(seen: pl.DataFrame, groups: list[str], n_days: int) -> pl.DataFrame:
    """A row for each block: its first day and links, how many the next block kept, and that block's day and links."""
    key, earlier = [*groups, "block"], pl.col("block") - 1
    links = seen.group_by(*groups, "link", block=pl.col("step") // n_days).agg(pl.col("day").min())
    blocks = (
        links.join(links.select(*groups, "link", earlier, is_kept=True), on=[*key, "link"], how="left")
        .group_by(key)
        .agg(pl.col("day").min(), n_links=pl.len(), n_kept=pl.col("is_kept").count())
    )
    return blocks.join(blocks.select(*groups, earlier, "day", "n_links"), on=key, how="left", suffix="_after")


def _mean(rate: pl.Expr) -> pl.Expr:
    """Over the blocks that have a next one. Sorted, so that the order of the rows cannot change its last digit."""
    return rate.filter(AFTER.is_not_null()).sort().mean()

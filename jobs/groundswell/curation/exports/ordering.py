"""Puts each list in the order to crawl it, and suggests how often to."""

from datetime import datetime

import polars as pl

from groundswell.curation.exports.history import SEED
from groundswell.curation.exports.matrix import CollectionFacts
from groundswell.curation.exports.urgency import crawl_frequency, with_urgency
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.stages.refind.vanishing import vanishing_rates


def by_urgency(
    lake: Lake, rows: pl.DataFrame, collections: dict[str, CollectionFacts], cutoff: datetime
) -> pl.DataFrame:
    """Adds the listed seeds' urgency and `position`, and sets the crawl frequency of each of `collections`."""
    lookups, captures, checks = (
        StoreTable(lake, name).scan().collect() for name in ("archive_lookups", "captures", "seed_checks")
    )
    vanishing = vanishing_rates(lake)
    listed = with_urgency(rows.filter(status="listed"), lookups, captures, checks, vanishing, cutoff)
    for (name,), own in listed.partition_by("collection", as_dict=True).items():
        known = collections[name]
        known.crawl_frequency, known.crawl_frequency_reason = (
            ("once", "It is closed")
            if known.is_closed
            else crawl_frequency(own, checks, vanishing.get(name, 0), cutoff)
        )
    placed = listed.sort(*most_urgent_first(), "rank", "url", nulls_last=True).select(
        *SEED, "urgency", "urgency_reasons", position=pl.col("url").cum_count().over("collection")
    )
    return rows.join(placed, on=SEED, how="left", maintain_order="left")


def most_urgent_first() -> list[pl.Expr]:
    """What a curator has pinned comes before all else."""
    return [pl.col("decision").ne_missing("pin"), -pl.col("urgency")]

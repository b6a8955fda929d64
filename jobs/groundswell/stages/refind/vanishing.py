"""How fast each collection's links leave the search results."""

from datetime import timedelta

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.stages.refind.method.sightings import sightings
from groundswell.stages.refind.method.turnover import daily_loss

# Results settle as an event ages, so its first weeks say little about tomorrow.
RECENT = timedelta(days=14)


def vanishing_rates(lake: Lake) -> dict[str, float]:
    """The share of a day's results that is gone the next day. A collection without two saved days is left out."""
    is_recent = pl.col("date") >= pl.col("date").max().over("collection") - RECENT
    results = StoreTable(lake, "search_results").scan().filter(is_recent).collect()
    rates = {
        str(name): daily_loss(sightings(own)).select(pl.col("daily_loss").sort().mean()).item()
        for (name,), own in results.group_by("collection")
    }
    return {name: rate for name, rate in sorted(rates.items()) if rate is not None}

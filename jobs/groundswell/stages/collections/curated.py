"""A curator's own list of links."""

from datetime import UTC, datetime

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable


def add_links(lake: Lake, name: str, links: pl.Series, found_in: str) -> int:
    """Returns how many were new. Links that a later version of the list leaves out stay."""
    rows = links.drop_nulls().unique(maintain_order=True).to_frame("posted_url")
    known = StoreTable(lake, "found_links").scan().filter(collection=name, origin="curator").collect()
    fresh = rows.join(known, on="posted_url", how="anti").with_columns(
        collection=pl.lit(name),
        origin=pl.lit("curator"),
        found_in=pl.lit(found_in),
        is_candidate=True,
        found_at=datetime.now(UTC),
    )
    StoreTable(lake, "found_links").upsert(fresh)
    return fresh.height

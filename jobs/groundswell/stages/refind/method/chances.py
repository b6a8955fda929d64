"""The chance of finding a link again, its decay, and how links move between pages."""

import numpy as np
import polars as pl
from scipy.optimize import least_squares

from groundswell.stages.refind.method.sightings import SEARCH

GONE = 0
FIT = pl.Schema(
    {"query": pl.String(), "vertical": pl.String(), "n_links": pl.Int64()} | dict.fromkeys("abc", pl.Float64())
)
# Three parameters pass through any three points.
FEWEST_FITTED_DAYS = 4


def chances(seen: pl.DataFrame, max_days: int, *, by_page: bool = False, as_published: bool = False) -> pl.DataFrame:
    """The share of links that are listed `days` after their first sighting.

    `n_links` counts only those for which that day was searched: on any other, nobody knows whether they were listed.
    `as_published` counts those as not found, which is the thesis's equation 3.
    """
    seen = seen.with_columns(first=pl.col("day").min().over(*SEARCH, "link"))
    days = (pl.col("day") - pl.col("first")).dt.total_days()
    debuts = seen.filter(days == 0).group_by(*SEARCH, "first").agg(n_links=pl.len())
    tried = debuts.join(seen.select(*SEARCH, "day").unique(), on=SEARCH).filter(days.is_between(0, max_days))
    tried = tried.group_by(*SEARCH, days=days).agg(pl.col("n_links").sum())
    if as_published:
        tried = tried.with_columns(pl.col("n_links").max().over(SEARCH))
    key = [*SEARCH, "days"]
    if by_page:
        tried = tried.join(seen.select(*SEARCH, "page").drop_nulls().unique(), on=SEARCH)
        key.append("page")
    found = seen.with_columns(days=days).group_by(key).agg(n_found=pl.len())
    rows = tried.join(found, on=key, how="left").select(*key, "n_links", pl.col("n_found").fill_null(0))
    return rows.with_columns(chance=pl.col("n_found") / pl.col("n_links")).sort(key)


def decay_fits(seen: pl.DataFrame, max_days: int, *, as_published: bool = False) -> pl.DataFrame:
    """`a + b exp(-c days)` for each vertical's queries together, with a null `query`, and then for each search."""
    own = chances(seen, max_days, as_published=as_published).drop("chance")
    pooled = own.group_by("vertical", "days").agg(pl.col("n_links", "n_found").sum()).sort("vertical", "days")
    curves = pl.concat([own, pooled], how="diagonal").group_by(SEARCH)
    rows = [(*search, curve["n_links"][0], *_fitted(curve)) for search, curve in curves]
    return pl.DataFrame(rows, FIT, orient="row").sort(SEARCH)


def transitions(seen: pl.DataFrame) -> pl.DataFrame:
    """Where the links of each page are on the next observed day. `to_page` 0 means that they are not listed."""
    following = seen.select(*SEARCH, "link", step=pl.col("step") - 1, to_page="page", is_listed=True)
    moves = (
        seen.filter(pl.col("step") < pl.col("step").max().over(SEARCH))
        .join(following, on=[*SEARCH, "link", "step"], how="left")
        .group_by(*SEARCH, from_page="page", to_page=pl.when("is_listed").then("to_page").otherwise(GONE))
        .agg(n_links=pl.len())
        .drop_nulls()
    )
    chance = pl.col("n_links") / pl.col("n_links").sum().over(*SEARCH, "from_page")
    return moves.with_columns(chance=chance).sort(*SEARCH, "from_page", "to_page")


def lifetime_transitions(seen: pl.DataFrame) -> pl.DataFrame:
    """The share of all links that were on one page, and on another on any later day.

    The thesis gives no formula for its chances of going from page to page. This one reproduces them.
    """
    stays = seen.drop_nulls("page").group_by(*SEARCH, "link", "page").agg(first=pl.min("day"), last=pl.max("day"))
    totals = stays.group_by(SEARCH).agg(n_all=pl.col("link").n_unique())
    return (
        stays.join(stays, on=[*SEARCH, "link"])
        .filter(pl.col("first") < pl.col("last_right"))
        .group_by(*SEARCH, from_page="page", to_page="page_right")
        .agg(n_links=pl.len())
        .join(totals, on=SEARCH)
        .with_columns(chance=pl.col("n_links") / pl.col("n_all"))
        .drop("n_all")
        .sort(*SEARCH, "from_page", "to_page")
    )


def _fitted(curve: pl.DataFrame) -> list[float | None]:
    if curve.height < FEWEST_FITTED_DAYS:
        return [None] * 3
    days, chance = curve["days"].to_numpy(), (curve["n_found"] / curve["n_links"]).to_numpy()
    if chance.min() == 1:
        # Nothing decays, so no rate fits better than another.
        return [1.0, 0.0, None]
    fit = least_squares(
        lambda abc: abc[0] + abc[1] * np.exp(-abc[2] * days) - chance, [0.1, 0.9, 0.5], bounds=(0, [1, 2, 20])
    )
    return [round(float(value), 4) for value in fit.x]

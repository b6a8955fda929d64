"""Puts each list in the order to crawl it, by how much would be lost by waiting, and suggests how often to."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import polars as pl

from groundswell.curation.exports.history import SEED
from groundswell.curation.exports.matrix import CollectionFacts, Frequency
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.stages.refind.vanishing import vanishing_rates

RECENT = timedelta(days=7)
# How exposed a page is. A capture can be poor or be withdrawn, so even an archived page keeps a little.
UNSAVED, UNKNOWN, SAVED = 1.0, 0.6, 0.2
FAST_FROM = 0.2
FEWEST_DEAD = 2
# A crawl is due before this share of a collection has turned over.
TURNOVER = 0.2
TWICE_DAILY_FROM = 0.5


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


def with_urgency(
    seeds: pl.DataFrame,
    lookups: pl.DataFrame,
    captures: pl.DataFrame,
    checks: pl.DataFrame,
    vanishing: Mapping[str, float],
    cutoff: datetime,
) -> pl.DataFrame:
    """Adds `urgency` and `urgency_reasons` to seeds that have `collection`, `url`, `domain` and `since`."""
    sites = checks.filter(pl.col("state") != "unread").group_by("domain").agg(n=pl.len(), dead=_is_gone().sum())
    rot = sites.filter(pl.col("dead") >= FEWEST_DEAD).select("domain", _rot=pl.col("dead") / pl.col("n"))
    evidence = [
        lookups.select("url", _lookup="state", _archived_at="captured_at"),
        captures.select("url", _crawl="state", _crawled_at="captured_at"),
        checks.select("url", _is_gone=_is_gone(), _changed_at="changed_at", _pace=_changed_share()),
    ]
    rows = seeds.join(rot, on="domain", how="left", maintain_order="left")
    for table in evidence:
        rows = rows.join(table, on="url", how="left", maintain_order="left")

    saved_at, changed_at = pl.max_horizontal("_archived_at", "_crawled_at"), pl.col("_changed_at")
    is_saved = (saved_at >= pl.col("since")).fill_null(False)
    is_stale = is_saved & (changed_at > saved_at).fill_null(False)
    is_absent = ~is_saved & pl.col("_lookup").eq_missing("not_archived")
    is_missed = ~is_saved & pl.col("_crawl").eq_missing("missed")
    exposure = pl.when(is_stale | is_absent | is_missed).then(UNSAVED).when(is_saved).then(SAVED).otherwise(UNKNOWN)

    leaving = pl.col("collection").replace_strict(dict(vanishing), default=0.0, return_dtype=pl.Float64)
    dying = pl.col("_rot").fill_null(0)
    changing = pl.when(changed_at > cutoff - RECENT).then("_pace").otherwise(0)
    risk = 1 - (1 - leaving) * (1 - dying) * (1 - changing)
    reasons = pl.concat_list(
        pl.when(is_absent).then(pl.lit("Not archived")),
        pl.when(is_missed).then(pl.lit("Missed by the last crawl")),
        pl.when(is_stale).then(pl.lit("Changed since it was archived")),
        pl.when(is_saved & ~is_stale).then(pl.format("Archived on {}", saved_at.dt.date())),
        pl.when(~is_saved & ~is_absent & ~is_missed).then(pl.lit("Not known to be archived")),
        _fast(leaving, "Vanishing fast: {}% of the collection's search results are gone a day later"),
        _fast(dying, "Vanishing fast: {}% of its site's checked pages are gone"),
        pl.when(changing > 0).then(pl.format("Changing: last on {}", changed_at.dt.date())),
    ).list.drop_nulls()
    return rows.select(
        *seeds.columns,
        urgency=pl.when("_is_gone").then(0.0).otherwise((exposure * (1 + risk) / 2).round(2)),
        urgency_reasons=pl.when("_is_gone").then(pl.lit(["Gone when last checked"])).otherwise(reasons),
    )


def crawl_frequency(
    seeds: pl.DataFrame, checks: pl.DataFrame, vanishing: float, cutoff: datetime
) -> tuple[Frequency, str]:
    """For an open collection's listed seeds, with the reason: the fastest of the ways in which it turns over."""
    watched = checks.join(seeds, on="url", how="semi").filter(pl.col("state") != "unread")
    days = ((pl.col("checked_at") - pl.col("watched_since")).dt.total_seconds() / 86_400).clip(1).sum()
    events = pl.col("n_changes").sum() + _is_gone().sum()
    changing = min(watched.select(events / days).item(), 1.0) if watched.height else 0.0
    n_new = seeds.filter(pl.col("created_at") >= cutoff - RECENT).height
    rate, what = max(
        (changing, "of its pages change or die each day"),
        (vanishing, "of its search results are gone a day later"),
        (n_new / max(seeds.height, 1) / RECENT.days, "of its seeds are new each day, over the last week"),
    )
    # Lists are nightly, so only pages that change repay a second crawl in a day.
    if changing > TWICE_DAILY_FROM:
        return "twice_daily", f"{changing:.0%} of its pages change or die each day"
    if not rate:
        return "monthly", "No seed is new in the last week, and none is known to change or vanish"
    frequency: Frequency = "daily" if 7 * rate > TURNOVER else "weekly" if 30 * rate > TURNOVER else "monthly"
    return frequency, f"{rate:.1%} {what}"


def _is_gone() -> pl.Expr:
    return pl.col("state") == "gone"


def _changed_share() -> pl.Expr:
    return pl.col("n_changes") / pl.col("n_checks")


def _fast(rate: pl.Expr, sentence: str) -> pl.Expr:
    return pl.when(rate >= FAST_FROM).then(pl.format(sentence, (100 * rate).round().cast(pl.Int64)))

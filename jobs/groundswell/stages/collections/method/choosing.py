"""Decides which events deserve a collection, and when each first did."""

from bisect import bisect_left
from datetime import datetime, timedelta

import polars as pl

from groundswell.config.collections import CollectionSettings

WEEK = timedelta(weeks=1)
# An event is ranked while it is still growing, against others that have finished, so more qualify than the rank says.
# Only this share of the dial is allowed at first. It rises with each week's worth of collections that is left unspent,
# and falls with each that is overspent. Even in a run of busy weeks, the very rare still opens.
ALLOWED_SHARE, SHARE_A_WEEK, LEAST_SHARE = 0.75, 0.2, 0.5
BUDGET_WEEKS = 26


def deserving(history: pl.DataFrame, settings: CollectionSettings) -> pl.DataFrame:
    """The row of `event_history` that first justified each collection. No later row changes it."""
    is_candidate = (pl.col("per_week") <= settings.per_week) & (pl.col("strength") >= settings.min_strength)
    rises = history.filter(is_candidate).sort("window_start", "per_week", "event_id")
    chosen: dict[str, int] = {}
    times: list[datetime] = []
    for row, (event_id, time, per_week) in enumerate(rises.select("event_id", "window_start", "per_week").rows()):
        if event_id in chosen:
            continue
        weeks = min(max((time - history["window_start"][0]) / WEEK, 1), BUDGET_WEEKS)
        n_spent = len(times) - bisect_left(times, time - BUDGET_WEEKS * WEEK)
        unspent = weeks * settings.per_week - n_spent
        if per_week <= max(LEAST_SHARE * settings.per_week, ALLOWED_SHARE * settings.per_week + SHARE_A_WEEK * unspent):
            chosen[event_id] = row
            times.append(time)
    return rises[list(chosen.values())]

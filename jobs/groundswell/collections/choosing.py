"""Decides which events deserve a collection, and when each first did."""

from bisect import bisect_left
from datetime import datetime, timedelta

import polars as pl

from groundswell.config.collections import CollectionSettings

WEEK = timedelta(weeks=1)
# An event is ranked while it is still growing, against others that have finished, so more qualify than the rank says.
HEADROOM = 0.85
BUDGET_WEEKS = 26


def deserving(history: pl.DataFrame, settings: CollectionSettings) -> pl.DataFrame:
    """The row of `event_history` that first justified each collection. No later row changes it."""
    rises = history.filter(
        pl.col("per_week") <= HEADROOM * settings.per_week, pl.col("strength") >= settings.min_strength
    ).sort("window_start", "per_week", "event_id")
    chosen: dict[str, int] = {}
    times: list[datetime] = []
    for row, (event_id, time, per_week) in enumerate(rises.select("event_id", "window_start", "per_week").rows()):
        if event_id in chosen:
            continue
        # In a run of busy weeks, only what would qualify at half of the rate goes beyond the budget.
        weeks = min(max((time - history["window_start"][0]) / WEEK, 1), BUDGET_WEEKS)
        n_spent = len(times) - bisect_left(times, time - BUDGET_WEEKS * WEEK)
        if n_spent + 1 <= weeks * settings.per_week or 2 * per_week <= settings.per_week:
            chosen[event_id] = row
            times.append(time)
    return rises[list(chosen.values())]

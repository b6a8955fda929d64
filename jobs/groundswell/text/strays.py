"""Tells a date that a wrong clock or a slip of the hand gave from the dates of an event."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate
from math import ceil

import polars as pl

from groundswell.times import DAY, EPOCH

LONG_SILENCE = timedelta(days=90)
# At each end. More times than these are an event of their own, however far off.
MOST_STRAYS, SHARE_OF_STRAYS = 10, 0.05


def possible_days(days: Iterable[date]) -> list[date]:
    """In order, without days still to come and the day on which clocks start. If that leaves none, all of them."""
    days, tomorrow = sorted(days), datetime.now(UTC).date() + DAY
    return [day for day in days if day <= tomorrow and abs(day - EPOCH.date()) > DAY] or days


def usual_days(counts: Mapping[date, int]) -> list[date]:
    """The possible days, without those of a few times that lie further from the rest than the rest are long."""
    days = possible_days(day for day, count in counts.items() if count)
    so_far = list(accumulate(counts[day] for day in days))
    if not days or so_far[-1] < 3:
        return days
    n_strays = min(ceil(SHARE_OF_STRAYS * so_far[-1]), MOST_STRAYS)
    first = next(place for place, total in enumerate(so_far) if total > n_strays)
    last = next(place for place, total in enumerate(so_far) if total >= so_far[-1] - n_strays)
    while True:
        longest = max(LONG_SILENCE, days[last] - days[first])
        if first > 0 and days[first] - days[first - 1] <= longest:
            first -= 1
        elif last + 1 < len(days) and days[last + 1] - days[last] <= longest:
            last += 1
        else:
            return days[first : last + 1]


def with_possible_times(rows: pl.DataFrame) -> pl.DataFrame:
    """In every column of times, those on an impossible day are unknown."""
    columns = [column for column in rows if isinstance(column.dtype, pl.Datetime)]
    found = {day for column in columns if column.count() for day in column.dt.date().drop_nulls().unique()}
    if len(days := possible_days(found)) == len(found):
        return rows
    return rows.with_columns(pl.when(column.dt.date().is_in(days)).then(column) for column in columns)


def is_usual(times: pl.Series) -> pl.Series:
    days = times.dt.date()
    return days.is_in(usual_days(dict(days.drop_nulls().value_counts().iter_rows())))

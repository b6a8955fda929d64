"""Times as users give them, and the grid of windows."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.config.topics import TopicSettings
from groundswell.errors import SettingsError

Ints = NDArray[np.int64]
TimeLike = datetime | date | str | None
DAY = timedelta(days=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


@dataclass(frozen=True)
class Period:
    """From `start`, inclusive, to `end`, exclusive. Either may be open."""

    start: datetime | None = None
    end: datetime | None = None

    @classmethod
    def of(cls, start: TimeLike = None, end: TimeLike = None) -> "Period":
        period = cls(_instant(start), _instant(end))
        if period.start and period.end and period.start >= period.end:
            raise SettingsError(f"The range is empty: its start, {start}, is not before its end, {end}.")
        return period

    def holds(self, time: pl.Expr) -> pl.Expr:
        condition = pl.lit(True)
        if self.start:
            condition &= time >= self.start
        if self.end:
            condition &= time < self.end
        return condition

    def touches(self, day: date) -> bool:
        midnight = datetime(day.year, day.month, day.day, tzinfo=UTC)
        return (not self.start or day >= self.start.date()) and (not self.end or midnight < self.end)


ALL_TIME = Period()


@dataclass(frozen=True)
class Grid:
    """Steps are numbered from 1970. Window k starts with step k and lasts `span` steps."""

    stride: timedelta
    span: int

    @classmethod
    def of(cls, settings: TopicSettings) -> "Grid":
        return cls(settings.stride, settings.span)

    @property
    def stride_us(self) -> int:
        return self.stride // timedelta(microseconds=1)

    def first_from(self, time: datetime) -> int:
        """The first window that starts at or after `time`."""
        return -((EPOCH - time) // self.stride)

    def step_at(self, time: datetime) -> int:
        return (time - EPOCH) // self.stride

    def start_time(self, window: int) -> datetime:
        return EPOCH + window * self.stride

    def start_of(self, window: pl.Expr) -> pl.Expr:
        return (window.cast(pl.Int64) * self.stride_us).cast(pl.Datetime("us", "UTC"))

    def step_of(self, time: pl.Expr) -> pl.Expr:
        return time.dt.epoch("us") // self.stride_us


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Every `range(start, end)`, joined."""
    sizes = ends - starts
    joined = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    joined += np.arange(len(joined))
    return joined


def with_earlier(windows: Ints, reach: int) -> Ints:
    """The sorted `windows`, and all that are at most `reach` before one of them."""
    starts = windows - reach
    starts[1:] = np.maximum(starts[1:], windows[:-1] + 1)
    return ranges(starts, windows + 1)


def _instant(value: TimeLike) -> datetime | None:
    if value is None:
        return None
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        raise SettingsError(f"'{value}' is not an ISO 8601 time, such as 2013-04-15 or 2013-04-15T19:00Z.") from None
    return EPOCH + ((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH)

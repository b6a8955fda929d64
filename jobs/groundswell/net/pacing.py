"""Spaces the requests to each host, and reads when a host says to come back."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from groundswell.net.errors import ThrottledError
from groundswell.paths import LakePath

# No service counts down from thirty years, so a larger number is a moment: in seconds, or past the second bound, in ms.
SMALLEST_EPOCH, SMALLEST_EPOCH_MS = 1e9, 1e12
LONGEST_PAUSE = timedelta(days=365).total_seconds()

# By lake and host. A crawl opens one client after another, and a pause outlasts the client that was asked for it.
_paused_until: dict[tuple[LakePath, str], float] = {}


class Pace:
    """One host's turn-taking: one request at a time, each at least a delay after the last was sent."""

    def __init__(self, lake: LakePath, host: str) -> None:
        self._key = lake, host
        self._lock = asyncio.Lock()
        self._sent_at = -math.inf
        self.crawl_delay = 0.0

    @property
    def _resumes_at(self) -> float:
        return _paused_until.get(self._key, -math.inf)

    @asynccontextmanager
    async def turn(self, delay: float, max_wait: float, url: str) -> AsyncIterator[None]:
        async with self._lock:
            while (wait := max(self._sent_at + delay, self._resumes_at) - time.monotonic()) > 0:
                if wait > max_wait:
                    raise self.throttled(url, wait)
                await asyncio.sleep(wait)
            self.mark_sent()
            yield

    def mark_sent(self) -> None:
        self._sent_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        _paused_until[self._key] = max(self._resumes_at, time.monotonic() + seconds)

    def throttled(self, url: str, wait: float | None = None) -> ThrottledError:
        wait = max(0, self._resumes_at - time.monotonic()) if wait is None else wait
        return ThrottledError(url, datetime.now(UTC) + timedelta(seconds=min(wait, LONGEST_PAUSE)))


def asked_pause(status: int, headers: Mapping[str, str], now: datetime) -> float | None:
    """The seconds a host asks to be left alone, or None if it does not say. `headers` ignores case."""
    if "Memento-Datetime" in headers:
        return None
    asked = [headers.get("Retry-After")]
    for prefix in ("X-RateLimit-", "RateLimit-", "X-Rate-Limit-"):
        remaining = _number(headers.get(prefix + "Remaining", ""))
        is_spent = remaining < 1 if remaining is not None else status == 429
        if is_spent or (status == 429 and not asked[0]):
            asked.append(headers.get(prefix + "Reset"))
    if not any(asked):
        return None
    # A moment is measured on the server's own clock, which may differ from ours.
    server_now = _moment(headers.get("Date", "")) or now
    waits = [wait for value in asked if value and (wait := _seconds_until(value, server_now)) is not None]
    return min(max(0, *waits), LONGEST_PAUSE) if waits else None


def _seconds_until(value: str, now: datetime) -> float | None:
    if (number := _number(value)) is None:
        moment = _moment(value)
        return (moment - now).total_seconds() if moment else None
    if number < SMALLEST_EPOCH:
        return number
    return (number if number < SMALLEST_EPOCH_MS else number / 1000) - now.timestamp()


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _moment(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None

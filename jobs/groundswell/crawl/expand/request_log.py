"""Remembers what was asked of each service for each collection, so that a crawl repeats nothing that is done."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from datetime import UTC, datetime, timedelta

from groundswell.config import Settings
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.net import FetchError, StatusError, ThrottledError
from groundswell.sources.base import SourceError
from groundswell.stages.collections.method.opening import FOREVER

RETRY_AFTER = timedelta(minutes=15)


@dataclass(frozen=True)
class RequestKey:
    collection: str
    kind: str
    service: str
    target: str


class RequestLog:
    def __init__(self, settings: Settings, lake: Lake) -> None:
        self.settings, self.lake = settings, lake
        self.deadline = time.monotonic() + settings.collections.time_limit.total_seconds()
        self.found: Counter[str] = Counter()
        """Posts or links, by kind of request."""
        self.errors: list[str] = []
        rows = StoreTable(lake, "expansions").scan().collect()
        keys = rows.select("collection", "kind", "service", "target").iter_rows()
        self._not_before = {key: time or FOREVER for key, time in zip(keys, rows["not_before"], strict=True)}
        throttled = rows.filter(rows["error"].str.contains("throttled until"), rows["not_before"] > datetime.now(UTC))
        self._resting = set(throttled["service"])
        """Services that are not asked again in this crawl."""

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def is_new(self, request: RequestKey) -> bool:
        return astuple(request) not in self._not_before

    def is_due(self, request: RequestKey) -> bool:
        is_time = self.is_new(request) or self._not_before[astuple(request)] <= datetime.now(UTC)
        return is_time and self.has_time and request.service not in self._resting

    def run(self, request: RequestKey, work: Callable[[], int], *, repeats: bool = True) -> None:
        """If it is due. `work` stores what it finds and returns how much. A failure stops nothing else."""
        if not self.is_due(request):
            return
        now, refresh = datetime.now(UTC), self.settings.collections.refresh
        n_found, failure, not_before = None, None, now + refresh if repeats else None
        try:
            n_found = work()
            self.found[request.kind] += n_found
        except (FetchError, SourceError, SettingsError) as error:
            failure = str(error)
            # A service that refuses one request, or lacks the feature, may still answer others.
            is_refusal = not isinstance(error, FetchError) or (isinstance(error, StatusError) and error.status < 500)
            not_before = (
                error.until if isinstance(error, ThrottledError) else now + (refresh if is_refusal else RETRY_AFTER)
            )
            if not is_refusal:
                self._resting.add(request.service)
            self.errors.append(f"{request.collection}, {request.kind} at {request.service}: {failure}")
        outcome = {"tried_at": now, "n_found": n_found, "error": failure, "not_before": not_before}
        StoreTable(self.lake, "expansions").upsert([asdict(request) | outcome])
        self._not_before[astuple(request)] = not_before or FOREVER

"""Counts requests against the round's budget, and leaves a share of each service's rate limit to the polls."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from groundswell.config.net import NetSettings
from groundswell.lake import Lake
from groundswell.net import Client, Request, Response
from groundswell.net.pacing import asked_pause

PREFIXES = ("X-RateLimit-", "RateLimit-")


class QuotaSpentError(Exception):
    """This round can make no further request to a service. It is no fault: the next round continues."""


@dataclass
class Quota:
    requests: int
    deadline: float
    """On the monotonic clock."""
    reserve: float
    """The share of a service's rate limit to leave unspent."""
    spent: int = 0


class MeteredClient(Client):
    """For one service. Several may share a quota."""

    def __init__(self, settings: NetSettings, lake: Lake, quota: Quota) -> None:
        super().__init__(settings, lake)
        self._quota = quota
        self._resumes_at = 0.0
        self.n_requests = 0

    async def fetch(self, request: Request) -> Response:
        quota, now = self._quota, time.monotonic()
        if quota.spent >= quota.requests or max(now, self._resumes_at) >= quota.deadline:
            raise QuotaSpentError
        quota.spent += 1
        self.n_requests += 1
        await asyncio.sleep(self._resumes_at - now)
        response = await super().fetch(request)
        self._resumes_at = time.monotonic() + pause_for_reserve(response, quota.reserve)
        return response


def pause_for_reserve(response: Response, reserve: float) -> float:
    """The seconds until the rate limit is reset, if no more than `reserve` of it is left."""
    headers = response.headers.copy()
    for prefix in PREFIXES:
        with suppress(KeyError, ValueError):
            left = float(headers[prefix + "Remaining"])
            # Reddit gives what is used in place of the limit.
            limit = float(headers.get(prefix + "Limit") or left + float(headers[prefix + "Used"]))
            if left <= reserve * limit:
                headers[prefix + "Remaining"] = "0"
    return asked_pause(response.status, headers, datetime.now(UTC)) or 0

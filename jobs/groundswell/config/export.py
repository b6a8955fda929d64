"""Settings of the nightly exports, and of the lookups, re-checks and retries of their seeds."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, field_validator

from groundswell.config.section import CommaSeparated, Duration, Section, TimeZone


class ExportSettings(Section):
    cutoff: str = "22:00"
    """The time of day at which a night's export is made. Links first posted later wait for the next night."""

    time_zone: TimeZone = "UTC"
    """The zone of the cut-off, such as `Europe/Oslo`. The cut-off follows its daylight saving."""

    max_per_collection: NonNegativeInt = 500
    """Seeds in a collection's list. Pinned seeds count, but are never cut."""

    max_per_domain: NonNegativeInt = 50
    """Seeds from one registered domain in a collection's list. Common link shorteners are exempt."""

    collection_budgets: dict[str, NonNegativeInt] = Field(default={})
    """Exceptions to `max_per_collection`, such as `{flood = 2000}`."""

    domain_budgets: dict[str, NonNegativeInt] = Field(default={})
    """Exceptions to `max_per_domain`, by registered domain, such as `{"youtube.com" = 5}`."""

    scope: Literal["page", "prefix"] = "page"
    """What Browsertrix and Brozzler jobs crawl: each seed's page, or also the pages under its address."""

    formats: Annotated[list[str], CommaSeparated] = Field(default=[])
    """Formats from [your own packages](adding-a-format.md), to write besides the built-in ones."""

    wacz: bool = True
    """Whether each night has a WACZ of the pages that were fetched for its seeds."""

    @field_validator("cutoff", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, cutoff: object) -> str:
        if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", str(cutoff).strip())):
            raise ValueError("write hours and minutes, from 00:00 to 23:59")
        return f"{match[1]:0>2}:{match[2]}"

    @property
    def cron(self) -> str:
        hour, minute = map(int, self.cutoff.split(":"))
        return f"{minute} {hour} * * *"


def _address(address: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(?:[/?][^\s#]*)?", address := address.strip()):
        raise ValueError("write a whole address, such as https://web.archive.org/cdx/search/cdx")
    return address


Addresses = Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], CommaSeparated]


class ArchiveSettings(Section):
    cdx: Addresses = ()
    """CDX servers to look seeds up in, such as `https://web.archive.org/cdx/search/cdx`. They learn your seeds."""

    timemaps: Addresses = ()
    """Memento archives, each as what stands before the URL in a TimeMap's address. They are asked after `cdx`."""

    delay_seconds: float = Field(2.5, ge=0)
    """The least time between two requests to one archive."""

    time_limit: Duration = timedelta(minutes=15)
    """How long lookups may hold up an export, and how long re-checks may. What is left waits for the next night."""

    recheck: Literal["crawled", "all", "none"] = "crawled"
    """Which exported seeds are fetched again. `crawled`: those that `groundswell crawl` has fetched before."""

    recheck_for: Duration = timedelta(days=90)
    """How long a seed is re-checked after the last night that listed it."""

    min_drift: float = Field(0.1, gt=0, le=1)
    """The share of a page's three-word runs that must differ for it to count as changed."""

    max_retries: NonNegativeInt = 3
    """Deltas in which a seed returns because a crawl missed it. A page that answered 404 or 410 gets one at most."""

    @property
    def is_set(self) -> bool:
        return bool(self.cdx or self.timemaps)

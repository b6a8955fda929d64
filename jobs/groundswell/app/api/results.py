"""What the methods of `Groundswell` return when one table is not enough."""

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import pyarrow as pa

from groundswell.errors import GroundswellError

if TYPE_CHECKING:
    from groundswell.crawl.expand import Expanded
    from groundswell.ops.maintenance import ChangeLog


@dataclass(frozen=True)
class RunResult:
    messages: list[str]
    """What each step did, as the command prints it."""
    windows: pa.Table
    """The ledger's rows for the windows whose topics were published."""
    events: pa.Table
    """The events with posts in those windows, each with its `outcome`, and its `collection` or `why` it has none."""


@dataclass(frozen=True)
class CrawlResult:
    polls: pa.Table
    """The new rows of `polls`. A source that failed has its `error` there."""
    expanded: "Expanded"
    """What was found and fetched for the open collections, and the `errors` of their services."""


@dataclass(frozen=True)
class CapturedResult:
    seeds: pa.Table
    """Those that the crawl should have, and any others that it tried. Misses come first."""
    night: date
    is_full_list: bool
    """Whether the crawl was held against the night's full list, or its delta."""
    warnings: list[str]


@dataclass(frozen=True)
class ProfileResult:
    profiles: pa.Table
    distances: pa.Table
    counts: pa.Table
    classes: pa.Table


@dataclass(frozen=True)
class MaintenanceResult:
    chores: pa.Table
    """A row for each action on a file or a table: those done or, in a dry run, those due."""
    remarks: list[str]

    @classmethod
    def of(cls, change_log: "ChangeLog") -> "MaintenanceResult":
        """An erasure that failed must not pass for done, so it raises."""
        if change_log.errors:
            raise GroundswellError("\n".join([*change_log.remarks, *change_log.errors]))
        return cls(change_log.chores().to_arrow(), change_log.remarks)

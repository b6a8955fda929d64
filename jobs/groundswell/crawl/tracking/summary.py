"""What a round of fetching and tracking did."""

from collections import Counter
from dataclasses import dataclass, field

from groundswell.text.counts import counted


@dataclass
class FetchCounts:
    n_requests: int = 0
    n_authors: int = 0
    """Those who were asked about."""
    found: Counter[str] = field(default_factory=Counter)
    """Posts or accounts, by the `kind` in `author_lookups`."""
    errors: list[str] = field(default_factory=list)
    is_behind: bool = False


@dataclass(frozen=True)
class Swap:
    n_tracked: int = 0
    n_added: int = 0
    n_dropped: int = 0


@dataclass(frozen=True)
class Voices:
    fetched: FetchCounts = field(default_factory=FetchCounts)
    swap: Swap = field(default_factory=Swap)
    tracked: FetchCounts = field(default_factory=FetchCounts)

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys([*self.fetched.errors, *self.tracked.errors]))

    @property
    def n_requests(self) -> int:
        return self.fetched.n_requests + self.tracked.n_requests

    @property
    def has_news(self) -> bool:
        return self != Voices()

    def describe(self) -> str:
        fetched, swap, parts = self.fetched, self.swap, []
        if fetched.n_authors:
            posts, follows = fetched.found["history"], fetched.found["followers"] + fetched.found["followees"]
            found = f"{counted(posts, 'post')}, {counted(follows, 'follow')}"
            parts.append(f"looked up {counted(fetched.n_authors, 'author')} ({found})")
        if swap != Swap():
            changes = f" ({swap.n_added:,} new, {swap.n_dropped:,} dropped)" * bool(swap.n_added or swap.n_dropped)
            parts.append(f"tracking {swap.n_tracked:,}{changes}")
        if self.tracked.n_authors:
            parts.append(f"read {self.tracked.n_authors:,} of them ({counted(self.tracked.found['history'], 'post')})")
        behind = " More is waiting for the next crawl." * (fetched.is_behind or self.tracked.is_behind)
        line = f"Voices: {'; '.join([*parts, counted(self.n_requests, 'request')])}.{behind}"
        return "\n  ".join([line, *self.errors])

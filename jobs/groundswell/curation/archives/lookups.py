"""Looks tonight's seeds up in the configured archives, and remembers the answers."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import partial

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.loop import run
from groundswell.curation.archives.asking import ELSEWHERE, ArchiveClient, ask_cdx, ask_timemap
from groundswell.curation.archives.outcomes import Outcome
from groundswell.curation.exports.flow import seeds_to_list
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import open_for_reading
from groundswell.net import FetchError, StatusError, ThrottledError
from groundswell.net.secrets import redacted
from groundswell.pages import Row
from groundswell.progress import progress

TABLE = "archive_lookups"
STORED_EVERY = 100
DOWN_AFTER = 3
LONGEST_WAIT_DAYS = 32
# The nightly run does not start at the same minute each night.
SLACK = timedelta(hours=4)
ERROR_KEPT = timedelta(hours=1)
# About the page, not the archive: the Wayback Machine answers 403 for a site that is excluded from it.
REFUSALS = (400, 403, 414, 451)
EMPTY = "  If that is a surprise, check the address: pywb answers for a collection that it lacks as for an empty one."


@dataclass(frozen=True)
class LookedUp:
    is_configured: bool = True
    states: Counter[str] = field(default_factory=Counter)
    n_cached: int = 0
    n_left: int = 0
    errors: dict[str, str] = field(default_factory=dict)
    """The last failure of each archive that had one."""

    def describe(self) -> str:
        if not self.is_configured:
            return "Lookups: no archive is configured. Name yours in archives.cdx or archives.timemaps."
        found = [f"{n:,} {state.replace('_', ' ')}" for state, n in sorted(self.states.items())] or ["none was due"]
        cached = f"; {self.n_cached:,} known from before" * bool(self.n_cached)
        left = f"; {self.n_left:,} left for next time by archives.time_limit" * bool(self.n_left)
        errors = [f"  {archive} failed: {error}." for archive, error in self.errors.items()]
        is_empty = set(self.states) == {"not_archived"} and not self.n_cached
        return "\n".join([f"Lookups: {', '.join(found)}{cached}{left}.", *errors, *[EMPTY] * is_empty])


def look_up(settings: Settings, night: date | str | None = None, *, now: datetime | None = None) -> LookedUp:
    """Only seeds that the night would list are asked for, so no archive learns of a held or a blocked one."""
    if not settings.archives.is_set:
        return LookedUp(is_configured=False)
    lake, now = open_for_reading(settings), now or datetime.now(UTC)
    with lake.lease("lookups"):
        seeds = seeds_to_list(settings, night, now).group_by("url").agg(pl.col("since").max(), pl.col("rank").min())
        return look_up_seeds(settings, lake, seeds, now)


def look_up_seeds(settings: Settings, lake: Lake, seeds: pl.DataFrame, now: datetime) -> LookedUp:
    """Each has a `url`, a `since` and a `rank`. The answers go to the lake's table."""
    asked = [redacted(address) for address in (*settings.archives.cdx, *settings.archives.timemaps)]
    due, lookup = _due(lake, seeds, asked, now), _Lookup(settings, lake, asked, now)
    run(lookup.run(due.to_dicts()))
    return LookedUp(True, lookup.states, seeds.height - due.height, due.height - lookup.states.total(), lookup.errors)


def _due(lake: Lake, seeds: pl.DataFrame, asked: list[str], now: datetime) -> pl.DataFrame:
    """Those never asked for come first, best first. `wanted` is how new a capture must be to show today's page."""
    known = StoreTable(lake, TABLE).scan().drop("since").collect()
    changes = StoreTable(lake, "seed_checks").scan().select("url", "changed_at").collect()
    rows = seeds.join(known, on="url", how="left").join(changes, on="url", how="left")
    rows = rows.with_columns(wanted=pl.max_horizontal("since", "changed_at"))
    days = pl.lit(2).pow(pl.col("n_lookups").clip(1, 16) - 1).clip(1, LONGEST_WAIT_DAYS)
    wait = pl.when(state="unknown").then(ERROR_KEPT).otherwise(pl.duration(days=days) - SLACK)
    is_settled = (pl.col("captured_at") >= pl.col("wanted")).fill_null(False)
    is_outdated = (pl.col("captured_at") < pl.col("since")) | (pl.col("asked") != pl.lit(asked))
    is_due = (pl.col("checked_at") + wait <= now).fill_null(True) | is_outdated.fill_null(False)
    return rows.filter(~is_settled, is_due).sort("checked_at", "rank", "url")


class _Lookup:
    def __init__(self, settings: Settings, lake: Lake, asked: list[str], now: datetime) -> None:
        self._settings, self._lake, self._asked, self._now = settings, lake, asked, now
        own = settings.archives
        self._archives = [(ask_cdx, each) for each in own.cdx] + [(ask_timemap, each) for each in own.timemaps]
        self._failures_in_a_row: Counter[str] = Counter()
        self.states: Counter[str] = Counter()
        self.errors: dict[str, str] = {}

    async def run(self, seeds: list[Row]) -> None:
        seconds, rows = self._settings.archives.time_limit.total_seconds(), []
        try:
            async with ArchiveClient(self._settings, self._lake) as client, asyncio.timeout(seconds):
                with progress("Looking up", len(seeds), "seeds") as advance:
                    for seed in seeds:
                        rows.append(await self._row(client, seed))
                        self.states[rows[-1]["state"]] += 1
                        advance(1)
                        if len(rows) >= STORED_EVERY and not self._are_all_down():
                            StoreTable(self._lake, TABLE).upsert(rows)
                            rows.clear()
        except TimeoutError:
            pass
        finally:
            StoreTable(self._lake, TABLE).upsert(rows)

    def _are_all_down(self) -> bool:
        return all(self._failures_in_a_row[name] >= DOWN_AFTER for name in self._asked)

    async def _row(self, client: ArchiveClient, seed: Row) -> Row:
        # A capture does not go away because its archive is down tonight.
        is_held = seed["captured_at"] and seed["captured_at"] >= seed["since"]
        captures = [(seed["captured_at"], seed["archive"])] if is_held else []
        reasons: dict[str, str | None] = {}
        for name, (ask, address) in zip(self._asked, self._archives, strict=True):
            outcome = await self._politely(
                name, partial(ask, client, address, seed["url"], seed["since"], seed["wanted"])
            )
            if outcome.state != "captured":
                reasons.setdefault(outcome.state, outcome.reason)
            elif outcome.at:
                captures.append((outcome.at, name))
                if outcome.at >= seed["wanted"]:
                    break
        captured_at, archive = max(captures, default=(None, None))
        state = "archived" if captures else "unknown" if "unknown" in reasons else "not_archived"
        is_same = (state, captured_at) == (seed["state"], seed["captured_at"])
        return {
            "url": seed["url"],
            "state": state,
            "since": seed["since"],
            "asked": self._asked,
            "captured_at": captured_at,
            "archive": archive,
            "checked_at": self._now,
            "reason": None if captures else reasons.get("unknown") or reasons["missed"],
            "n_lookups": seed["n_lookups"] + 1 if is_same else 1,
        }

    async def _politely(self, name: str, question: Callable[[], Awaitable[Outcome]]) -> Outcome:
        """An archive that keeps failing, or asks for a long pause, is left alone for the rest of the run."""
        if self._failures_in_a_row[name] >= DOWN_AFTER:
            return Outcome("unknown", f"{name} failed: {self.errors[name]}")
        try:
            outcome = await question()
        except FetchError as error:
            self.errors[name] = error.reason
            if not (isinstance(error, StatusError) and error.status in REFUSALS) and error.reason != ELSEWHERE:
                self._failures_in_a_row[name] += DOWN_AFTER if isinstance(error, ThrottledError) else 1
            return Outcome("unknown", f"{name} failed: {error.reason}")
        self._failures_in_a_row[name] = 0
        return outcome

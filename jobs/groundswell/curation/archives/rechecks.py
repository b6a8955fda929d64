"""Fetches exported seeds again, ever more rarely, to learn which have died or changed."""

import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import polars as pl

from groundswell.config import Settings
from groundswell.crawl.expand.resolving import LINKS_A_BATCH, LINKS_A_HOST, judged_links
from groundswell.crawl.expand.visiting import OUT_OF_TIME, Visitor
from groundswell.crawl.loop import run
from groundswell.curation.archives.lookups import SLACK, look_up
from groundswell.curation.exports.history import handed_over
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.review.verdicts import KEEPS_OUT, decisions_in_force, redirects, with_verdicts
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import open_for_reading
from groundswell.pages import Row
from groundswell.pages.rows import page_name
from groundswell.progress import progress
from groundswell.stages.collections.links.texts import likeness, words
from groundswell.stages.collections.links.verdicts import Verdict
from groundswell.stages.collections.links.visits import Visit
from groundswell.stages.collections.links.walls import looks_like_wall

TABLE = "seed_checks"
RUN = 3
SILENT_UNTIL_GONE = 3
LONGEST_WAIT_DAYS = 64


@dataclass(frozen=True)
class Rechecked:
    states: Counter[str] = field(default_factory=Counter)
    """As in `seed_checks`, with `changed` apart from `alive`."""
    n_left: int = 0
    n_never_crawled: int = 0

    def describe(self) -> str:
        found = [f"{n:,} {state}" for state, n in sorted(self.states.items())] or ["none was due"]
        left = f"; {self.n_left:,} left for next time by archives.time_limit" * bool(self.n_left)
        others = f' Seeds that were never crawled, and need archives.recheck = "all": {self.n_never_crawled:,}.'
        return f"Re-checks: {', '.join(found)}{left}.{others * bool(self.n_never_crawled)}"


def check_seeds(settings: Settings, night: date | str | None = None) -> str:
    """All that is fetched before an export. Re-checks come first, since a page that has changed is looked up again."""
    return f"{recheck(settings).describe()}\n{look_up(settings, night).describe()}"


def recheck(settings: Settings, *, now: datetime | None = None) -> Rechecked:
    lake, now = open_for_reading(settings), now or datetime.now(UTC)
    if settings.archives.recheck == "none":
        return Rechecked()
    with lake.lease("seed_checks_run"):
        due = allowed = _due(lake, settings.archives.recheck_for, now)
        if settings.archives.recheck == "crawled":
            crawled = StoreTable(lake, "resolutions").scan().select("url").collect()
            allowed = due.join(crawled, on="url", how="semi", maintain_order="left")
        states = run(_check(settings, lake, allowed, now))
    return Rechecked(states, allowed.height - states.total(), due.height - allowed.height)


def _due(lake: Lake, watched_for: timedelta, now: datetime) -> pl.DataFrame:
    """Longest overdue first. A personal post is not fetched, since its page would be kept."""
    handed = handed_over(ExportStore(lake).matrices(), date.max).filter(pl.col("last_listed_on") > now - watched_for)
    judged = with_verdicts(handed, decisions_in_force(lake), redirects(lake))
    wanted = judged.filter(~pl.col("is_personal"), ~KEEPS_OUT.fill_null(False))
    seeds = wanted.group_by("url").agg(pl.col("domain").min(), pl.col("first_listed_on").min())
    rows = seeds.join(StoreTable(lake, TABLE).scan().drop("domain").collect(), on="url", how="left")
    again = pl.col("checked_at") + pl.duration(days="wait_days") - SLACK
    due_at = pl.coalesce(again, pl.col("first_listed_on") + timedelta(days=1))
    return rows.filter(due_at <= now).sort(due_at, "url")


async def _check(settings: Settings, lake: Lake, due: pl.DataFrame, now: datetime) -> Counter[str]:
    deadline, states = time.monotonic() + settings.archives.time_limit.total_seconds(), Counter[str]()
    in_turns = due.with_columns(turn=(pl.col("url").cum_count().over("domain") - 1) // LINKS_A_HOST)
    batches = (
        batch
        for turn in in_turns.sort("turn", maintain_order=True).partition_by("turn")
        for batch in turn.iter_slices(LINKS_A_BATCH)
    )
    async with Visitor(settings.net, lake, deadline) as visitor:
        with progress("Re-checking", due.height, "seeds") as advance:
            for batch in batches:
                if time.monotonic() >= deadline:
                    break
                rows = await _checked(visitor, lake, batch.to_dicts(), settings.archives.min_drift, now)
                StoreTable(lake, TABLE).upsert(rows)
                states.update("changed" if row["changed_at"] == now else row["state"] for row in rows)
                advance(batch.height)
    return states


async def _checked(visitor: Visitor, lake: Lake, seeds: list[Row], min_drift: float, now: datetime) -> list[Row]:
    began = datetime.now(UTC)
    seeds = [
        seed if seed["version_at"] else seed | {"version_url": page_name(seed["url"]), "version_at": began}
        for seed in seeds
    ]
    references = _references(lake, seeds)
    judged = await judged_links(visitor, [seed["url"] for seed in seeds])
    is_online, rows = any(visit.status for _, visit in judged.values()), []
    for seed in seeds:
        verdict, visit = judged[seed["url"]]
        if visit.error == OUT_OF_TIME:
            continue
        fetched_at, reference = references.get(seed["url"], (None, None))
        distance = _drift(reference, visit) if reference and verdict.state == "alive" else None
        known = seed | {"watched_since": seed["watched_since"] or fetched_at}
        rows.append(_next_row(known, verdict, visit, distance, min_drift, now, is_online))
        # Small edits keep the old reference, so that they add up.
        if verdict.state == "alive" and (distance is None or distance >= min_drift):
            rows[-1] |= {"version_url": page_name(visit.url), "version_at": datetime.now(UTC)}
    return rows


def _references(lake: Lake, seeds: list[Row]) -> dict[str, tuple[datetime, Visit]]:
    """The version that each seed is compared with, and when it was fetched."""
    wanted = pl.LazyFrame([{name: seed[name] for name in ("url", "version_url", "version_at")} for seed in seeds])
    pages = StoreTable(lake, "pages").scan().filter(status=200)
    names = [seed["version_url"] for seed in seeds]
    versions = pl.concat(
        pages.filter(pl.col(name).is_in(names)).select("fetched_at", "title", "text", version_url=name)
        for name in ("url", "final_url")
    )
    earlier = wanted.join(versions, on="version_url").filter(pl.col("fetched_at") <= pl.col("version_at"))
    latest = earlier.sort("fetched_at").unique("url", keep="last").select("url", "fetched_at", "title", "text")
    visits = {url: (at, Visit((url,), title=title, text=text)) for url, at, title, text in latest.collect().iter_rows()}
    return {url: pair for url, pair in visits.items() if not looks_like_wall(pair[1])}


def _drift(before: Visit, after: Visit) -> float:
    """1 minus the Jaccard index of their three-word runs. Only the main text counts, so new adverts change nothing."""
    return 1 - likeness(_runs(before), _runs(after))


def _next_row(
    known: Row, verdict: Verdict, visit: Visit, distance: float | None, min_drift: float, now: datetime, is_online: bool
) -> Row:
    """The seed's next row of `seed_checks`. Silence counts only if some other site answered: `is_online`."""
    state, reason = "gone" if verdict.state == "rejected" and visit.status else verdict.state, verdict.reason
    is_silent = visit.status is None and visit.is_passing
    n_unanswered = (known["n_unanswered"] or 0) + is_online if is_silent else 0
    if n_unanswered >= SILENT_UNTIL_GONE:
        state, reason = "gone", f"its site has not answered {n_unanswered} checks in a row"
    elif state == "rejected":
        state = "unread"
    has_changed = distance is not None and distance >= min_drift
    # A page that has just died may be back tomorrow.
    is_news = has_changed or (state == "gone") != (known["state"] == "gone")
    return known | {
        "state": state,
        "reason": reason,
        "drift": distance,
        "changed_at": now if has_changed else known["changed_at"],
        "checked_at": now,
        "wait_days": 1 if is_news else min(2 * (known["wait_days"] or 1), LONGEST_WAIT_DAYS),
        "watched_since": known["watched_since"] or now,
        "n_checks": (known["n_checks"] or 0) + 1,
        "n_changes": (known["n_changes"] or 0) + has_changed,
        "n_unanswered": n_unanswered,
    }


def _runs(page: Visit) -> set[str]:
    said = [*words(page.title), *words(page.text)]
    return {" ".join(said[place : place + RUN]) for place in range(max(len(said) - RUN + 1, 1))}

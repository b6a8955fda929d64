"""Lets old WARC files go, and old days of posts after sealing the results that rest on them."""

from datetime import date, datetime, timedelta

import polars as pl

from groundswell.config import Settings
from groundswell.config.section import format_duration
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.ledger import Ledger
from groundswell.lake.posts import PostStore
from groundswell.lake.seal import read_seal, seal_folder
from groundswell.lake.streams import Stream
from groundswell.lake.timeline import Timeline
from groundswell.net.archive import api_folder
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.delta_files import live_files
from groundswell.ops.maintenance.ingests import expire_history, finalise_ingests_of
from groundswell.ops.maintenance.sealing import seal, unmade_days
from groundswell.ops.maintenance.warc_files import remove_unused_indexes, warc_files
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.stages.events.plan import plan_events
from groundswell.stages.topics.plan import look_back_of
from groundswell.times import DAY, Grid, Period, midnight
from groundswell.warc.writer import is_older


def expire_posts(
    lake: Lake, readers: list[Stream], keep: timedelta, now: datetime, engine: Engine, change_log: ChangeLog
) -> frozenset[str]:
    """`readers` are the streams with results from these posts. Returns the folders of the days that expire."""
    days = live_files(StoreTable(lake, "posts")).group_by("folder").agg(pl.col("num_records", "size_bytes").sum())
    days = days.with_columns(day=pl.col("folder").str.tail(10).str.to_date()).sort("day")
    limit = (now - min(keep, now - midnight(date.min))).date()
    old = days.filter(pl.col("day") < limit)
    for stream in readers:
        _check(stream, keep)
        if old.height and (behind := _first_day_to_compute(stream)) and old["day"][-1] >= behind - _reach(stream):
            old = old.filter(pl.col("day") < behind - _reach(stream))
            change_log.remarks.append(
                f"Stream '{stream.lake.stream}' is not computed beyond {behind}, so the posts that it needs stay. "
                "They expire after `groundswell run`."
            )
    history_from = midnight(min([limit, *days["day"][old.height :]]))
    if old.is_empty():
        expire_history(lake, history_from, change_log)
        return frozenset()
    kept_from = old["day"][-1] + DAY
    for stream in readers:
        earlier, before = read_seal(stream.lake), midnight(kept_from + _reach(stream))
        finalise_ingests_of(lake, Period(earlier.before - _reach(stream) if earlier else None, before), change_log)
        if change_log.record(stream.lake, "seal", seal_folder(stream.lake)):
            seal(stream, max(before, earlier.before) if earlier else before, engine)
    expire_history(lake, history_from, change_log)
    for folder, *sizes in old.drop("day").rows():
        change_log.record(lake, "expire", lake.root / "store" / "posts" / folder, *sizes)
    if not change_log.dry_run:
        PostStore(lake).expire(kept_from)
    return frozenset(old["folder"])


def _reach(stream: Stream) -> timedelta:
    """The whole days of posts that a window needs before its own. An event takes posts from the day before it opens."""
    longest = max(look_back_of(stream) * stream.settings.topics.stride, 2 * DAY)
    return -(-longest // DAY) * DAY


def _check(stream: Stream, keep: timedelta) -> None:
    settings = stream.settings
    if keep < (least := _reach(stream) + settings.schedule.lateness + settings.topics.window):
        raise SettingsError(
            f"maintain.keep_posts_for must be at least {format_duration(-(-least // DAY) * DAY)}, "
            f"because stream '{stream.lake.stream}' looks that far back. No post has expired."
        )
    if settings.stories.has_okapi_weights and not settings.stories.okapi.reference:
        raise SettingsError(
            f"Stream '{stream.lake.stream}' weighs its stories by its first posts, so none can expire. "
            "Give it a stories.okapi.reference file, with `groundswell run --replace`."
        )


def _first_day_to_compute(stream: Stream) -> date | None:
    """Where a stage that is in use has fallen behind the posts. Sealed there, it could never catch up."""
    grid = Grid.of(stream.settings.topics)
    steps, sealed = Timeline.of(stream.posts_lake, grid).steps, read_seal(stream.lake)
    days = unmade_days(stream)
    for stage in ("topics", "stories", "events"):
        ledger = Ledger(stream.lake, stage).read()
        days += ledger.filter(state="interrupted")["window_start"].dt.date().unique().to_list()
        done = ledger.filter(~pl.col("state").is_in(["failed", "interrupted"]))
        if done.height and len(later := steps[steps > grid.step_at(done["window_start"][-1])]):
            days.append(grid.start_time(int(later[0])).date())
    # The state of events that a seal saves must be the one from which the published events came.
    if Ledger(stream.lake, "events").read().height and (first := plan_events(stream).first) is not None:
        days.append(grid.start_time(first).date())
    return min((day for day in days if not sealed or midnight(day) >= sealed.before), default=None)


def expire_warc(lake: Lake, settings: Settings, now: datetime, change_log: ChangeLog) -> dict[str, list[LakePath]]:
    """Returns the files of each kind that stay."""
    as_polled, rules = _as_last_polled(lake, settings), settings.maintain
    # Lookups and searches have folders but no polls.
    others = max(as_polled.values(), default=settings.crawl.keep_responses_for)
    keeps = {"api": others, "pages": None if lake.stream in rules.kept_streams else rules.keep_pages_for}
    kept = {}
    for kind, usual in keeps.items():
        files = warc_files(lake, kind)
        expired = [path for path in files if (keep := as_polled.get(path.parent, usual)) and is_older(path, keep, now)]
        change_log.remove(lake, expired)
        kept[kind] = sorted(set(files) - set(expired))
        remove_unused_indexes(lake, kind, kept[kind], change_log)
    return kept


def _as_last_polled(lake: Lake, settings: Settings) -> dict[LakePath, timedelta]:
    """By folder. Settings overrule the crawl's only if they state a value and are for its stream."""
    if "keep_responses_for" in settings.crawl.model_fields_set and lake.stream == settings.stream:
        return {}
    polls = StoreTable(lake, "polls").scan().drop_nulls("keep_responses_seconds")
    last = polls.group_by("source").agg(pl.col("keep_responses_seconds").sort_by("started_at").last()).collect()
    return {api_folder(lake, source): timedelta(seconds=seconds) for source, seconds in last.rows()}

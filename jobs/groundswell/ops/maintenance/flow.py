"""The order of maintenance. Each step finds its own work in the lake, so after a kill it is simply run again."""

from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

from groundswell.config import Settings
from groundswell.errors import GroundswellError, LakeError, suggestion
from groundswell.lake import Lake, ingests
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.gates import erasing
from groundswell.lake.streams import Stream, read_pin
from groundswell.ops.maintenance.authors import clean_history, remove_their_posts, unlink_replies
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.delta_files import History, compact, store_tables
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.erasure import erase_derived, erase_rows
from groundswell.ops.maintenance.ingests import expire_ingests
from groundswell.ops.maintenance.locks import fetching_leases, wait_for_leases
from groundswell.ops.maintenance.retention import expire_posts, expire_warc
from groundswell.ops.maintenance.sweeping import Settling, sweep
from groundswell.ops.maintenance.warc_files import redact_files
from groundswell.paths import LakePath
from groundswell.runtime.engines import open_engine
from groundswell.stages import pipeline

LEASE = "maintain"
Family = list[Stream]
"""A stream with posts, and then the experiments that read them."""


@erasing()
def maintain(
    settings: Settings,
    stream: str | None = None,
    *,
    dry_run: bool = False,
    at_once: bool = False,
    engine_name: str = "local",
    now: datetime | None = None,
) -> ChangeLog:
    """Covers every stream, or one and its experiments. `at_once` promises that nothing else is using the lake."""
    lake, change_log, now = Lake.open(settings), ChangeLog(dry_run), now or datetime.now(UTC)
    rules, engine = settings.maintain, open_engine(engine_name, settings)
    with lake.lease(LEASE, all_streams=True):
        chosen, forgotten = families(settings, stream), Forgotten.of(lake)
        for family in chosen:
            own, expiring, n_failures = family[0].lake, frozenset[str](), change_log.n_failures
            with change_log.catching(f"Expiring the ingests of stream '{own.stream}'"):
                expire_ingests(own, rules.keep_undo_for, now, change_log)
            with change_log.catching(f"Erasing from stream '{own.stream}'"):
                erase_family(family, forgotten, expire_warc(own, settings, now, change_log), engine_name, change_log)
            # Results that still count an erased post must not be sealed that way.
            if rules.keep_posts_for and own.stream not in rules.kept_streams and change_log.n_failures == n_failures:
                with change_log.catching(f"Expiring the posts of stream '{own.stream}'"), own.lease(ingests.LEASE):
                    readers = [each for each in family if read_pin(each.lake)]
                    expiring = expire_posts(own, readers, rules.keep_posts_for, now, engine, change_log)
            with change_log.catching(f"Compacting stream '{own.stream}'"):
                for table in (table for each in family for table in store_tables(each.lake)):
                    compact(table, change_log, expiring if table.contract.name == "posts" else frozenset())
        with change_log.catching("Removing replaced files"):
            lakes = [each.lake for family in chosen for each in family] or [lake]
            sweep(lakes, rules.grace, "at once" if at_once else "after grace", Settling(), change_log)
    return change_log


def erase_family(
    family: Family,
    forgotten: Forgotten,
    files: dict[str, list[LakePath]],
    engine_name: str,
    change_log: ChangeLog,
    settling: Settling | None = None,
) -> None:
    """`files` are the WARC files of each kind. They are edited once whoever may have been writing them has ended."""
    own = family[0].lake
    # A damaged file cannot be searched, and a day with a lost one must not be sealed.
    for each in [] if change_log.dry_run else family:
        with change_log.catching(f"Repairing stream '{each.lake.stream}'"):
            change_log.remarks += pipeline.repair(each, open_engine(engine_name, each.settings))
    found = remove_their_posts(own, [each.lake for each in family], forgotten, change_log)
    clean_history(own, change_log)
    if erased := Erased.of(own, forgotten, found):
        unlink_replies(own, erased, change_log)
        for each in family:
            erase_rows(each.lake, erased, change_log)
            if settling and not change_log.dry_run:
                # This only saves time, so it must not stop the erasing. The sweep tries again, and reports.
                with suppress(GroundswellError):
                    settling.begin(History.since(table, None) for table in store_tables(own))
            erase_derived(each, erased, engine_name, change_log)
        if not change_log.dry_run:
            wait_for_leases(own, fetching_leases(own))
        for kind, paths in files.items():
            redact_files(own, kind, paths, erased, change_log)


def families(settings: Settings, only: str | None = None) -> list[Family]:
    lake = Lake.open(settings)
    others = [path for part in ("warc/*", "tables/rejects", "gates") for path in lake.root.glob(f"{part}/stream=*")]
    names = sorted({*lake.streams(), *(folder.name.removeprefix("stream=") for folder in others)})
    if only is not None and only not in names:
        raise LakeError(f"There is no stream '{only}'. {suggestion(only, names)}")
    found: defaultdict[str, Family] = defaultdict(list)
    for name in names:
        stream = Stream.as_pinned(settings.model_copy(update={"stream": name}))
        found[stream.pin.posts_from].append(stream)
    for family in found.values():
        family.sort(key=lambda stream: stream.lake != stream.posts_lake)
    return [family for family in found.values() if only is None or only in (each.lake.stream for each in family)]

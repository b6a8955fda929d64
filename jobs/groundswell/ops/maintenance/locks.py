"""The locks by which maintenance avoids whatever else is using the lake."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from groundswell.crawl.locks import crawl_lease
from groundswell.lake import Lake
from groundswell.lake.marker import RUN_FOLDERS
from groundswell.paths import LakePath
from groundswell.stages.registry import stage_names

FETCHING = ("expand", "tracking", "refind", "lookups", "seed_checks_run")


@contextmanager
def between_stages(lake: Lake) -> Iterator[None]:
    """No stage publishes meanwhile."""
    with ExitStack() as held:
        for name in stage_names():
            held.enter_context(lake.lease(name))
        yield


def wait_for_leases(lake: Lake, leases: Iterable[str]) -> None:
    """Returns once each holder of these leases has let go. Later ones start from the lake as it is now."""
    for name in leases:
        with lake.lease(name):
            pass


def reading_leases() -> list[str]:
    return [*stage_names(), "export", "report"]


def fetching_leases(lake: Lake) -> list[str]:
    crawls = sorted(path.stem for path in lake.folder("leases").glob(f"{crawl_lease('*')}.lock"))
    return [*crawls, *FETCHING]


def staged_runs(lake: Lake) -> dict[LakePath, datetime]:
    """The folder of each run that is going on or was killed, and when it began."""
    folders = (lake.root / "staging").glob(RUN_FOLDERS)
    return {folder: datetime.fromisoformat(folder.name[:15]).replace(tzinfo=UTC) for folder in sorted(folders)}

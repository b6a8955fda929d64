"""Restores posts from the API WARCs, with no network."""

import heapq
import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack

import polars as pl

from groundswell.config import Settings
from groundswell.crawl import storing
from groundswell.crawl.catalog import source_class
from groundswell.crawl.journal import Entry, entries
from groundswell.crawl.locks import crawl_lease
from groundswell.errors import LakeError, SettingsError, suggestion
from groundswell.lake import Lake
from groundswell.progress import progress
from groundswell.sources.records.harvest import KEYS, Harvest

log = logging.getLogger(__name__)


def rebuild(settings: Settings, names: Iterable[str] | None = None) -> Counter[str]:
    """Replays what the named sources, or all that the lake has archived, delivered. Returns counts as in `polls`."""
    lake = Lake.open(settings)
    folders = {path.name.removeprefix("source="): path for path in sorted(lake.folder("warc", "api").glob("source=*"))}
    if not folders:
        raise LakeError(f"There is nothing to rebuild from in {lake.folder('warc', 'api')}.")
    names = list(folders if names is None else dict.fromkeys(names))
    for name in names:
        if name not in folders:
            raise SettingsError(f"No source '{name}' has been archived. {suggestion(name, folders)}")
    counts, batch, n_posts = Counter[str](), list[Harvest](), 0
    with ExitStack() as leases, progress("Rebuilding", None, "pages") as advance:
        for name in names:
            leases.enter_context(lake.lease(crawl_lease(name)))
        # In the order of time, since two sources may have delivered two versions of one post.
        journals = (entries(lake, folders[name]) for name in names)
        for entry in heapq.merge(*journals, key=lambda entry: entry.written_at.timestamp() if entry.written_at else 0):
            batch.append(_harvest(entry, counts))
            advance(1)
            if (n_posts := n_posts + batch[-1].posts.height) >= storing.POSTS_A_BATCH:
                counts.update(_store(lake, batch))
                batch, n_posts = [], 0
        counts.update(_store(lake, batch))
    if counts["n_unreadable"]:
        log.warning("Pages left out because their WARC file has expired or is damaged: %d.", counts["n_unreadable"])
    return counts


def _harvest(entry: Entry, counts: Counter[str]) -> Harvest:
    about = entry.about
    if "deleted" in about:
        return Harvest(deleted=pl.DataFrame(about["deleted"], KEYS, orient="row"))
    counts["n_unreadable" if entry.body is None else "n_pages"] += 1
    if entry.body is None:
        return Harvest()
    try:
        source = source_class(about["type"])
    except ValueError as error:
        raise SettingsError(f"Cannot rebuild a source: {error}.") from None
    return storing.fetched_via(source.read(entry.body, about["context"]), about["via"])


def _store(lake: Lake, batch: list[Harvest]) -> Counter[str]:
    harvest = Harvest.joined(batch)
    return storing.store(lake, harvest, harvest.deleted)

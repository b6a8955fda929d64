"""What `crawl` does after polling: a round of fetching for the open collections, and then for their voices.

Each step works from the tables as the step before left them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from groundswell.config import Settings
from groundswell.crawl import crawl
from groundswell.crawl.expand import conversations
from groundswell.crawl.expand.listings import read_listings
from groundswell.crawl.expand.request_log import RequestLog
from groundswell.crawl.expand.resolving import resolve
from groundswell.crawl.locks import lease_if_free
from groundswell.crawl.loop import run
from groundswell.crawl.tracking.flow import follow_voices
from groundswell.crawl.tracking.summary import Voices
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.results import read_results
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import LocalEngine
from groundswell.stages import pipeline
from groundswell.stages.collections.openings import open_collections
from groundswell.stages.collections.state import slice_files
from groundswell.text.counts import counted
from groundswell.times import ALL_TIME

LEASE = "expand"
FINDS = {
    "search": ("post by search", "posts by search"),
    "thread": ("reply", "replies"),
    "linked": ("linked post", "linked posts"),
    "wikipedia": ("reference", "references"),
    "searxng": ("search result", "search results"),
}


@dataclass(frozen=True)
class Expanded:
    n_collections: int = 0
    found: Counter[str] = field(default_factory=Counter)
    """Posts or links, by the `kind` in `expansions`."""
    links: Counter[str] = field(default_factory=Counter)
    """Links tried, by the `state` in `resolutions`."""
    errors: list[str] = field(default_factory=list)
    is_behind: bool = False
    voices: Voices = field(default_factory=Voices)
    """What a crawl went on to fetch and track of the collections' authors."""

    def describe(self) -> str:
        found = ", ".join(counted(self.found[kind], *nouns) for kind, nouns in FINDS.items() if self.found[kind])
        states = ", ".join(f"{n:,} {state}" for state, n in sorted(self.links.items()))
        parts = [found and f"found {found}", states and f"links: {states}"]
        done = "; ".join(filter(None, parts)) or "nothing new"
        behind = " More is waiting for the next crawl." * self.is_behind
        line = f"{counted(self.n_collections, 'open collection')}: {done}.{behind}"
        return "\n  ".join([line, *self.errors])


def has_open_collections(settings: Settings) -> bool:
    return Lake.exists(settings) and bool(open_collections(Stream.as_pinned(settings)))


def expand(settings: Settings) -> Expanded:
    """A service that fails is in `errors`, and stops nothing else. If another process is at it, nothing is done."""
    if not has_open_collections(settings):
        return Expanded()
    stream = Stream.as_pinned(settings)
    with lease_if_free(stream.lake, LEASE) as is_free:
        return _expand(stream) if is_free else Expanded()


def fetch_links_of_voices(settings: Settings) -> Counter[str]:
    """Reads the pages that tracking has just led to, so that they need not wait for the next crawl."""
    stream = Stream.as_pinned(settings)
    with lease_if_free(stream.lake, LEASE) as is_free:
        if not is_free:
            return Counter()
        names = [row["collection"] for row in open_collections(stream)]
        lists = [_current(stream.lake, name).filter(pl.col("origins").list.contains("voice")) for name in names]
        links, _ = run(resolve(RequestLog(stream.settings, stream.lake), lists))
        if links:
            pipeline.advance("collections", stream, ALL_TIME, LocalEngine(stream.settings.engine.workers))
        return links


def _expand(stream: Stream) -> Expanded:
    lake, engine = stream.lake, LocalEngine(stream.settings.engine.workers)
    collections = open_collections(stream, saves=True)
    names, request_log = [row["collection"] for row in collections], RequestLog(stream.settings, lake)
    for collection in collections:
        if collection["query"]:
            conversations.search(request_log, collection)
            read_listings(request_log, collection)
    pipeline.advance("collections", stream, ALL_TIME, engine)
    for name in names:
        members = read_results("collection_posts", slice_files(lake, "collection_posts", name))
        conversations.fetch_threads(request_log, name, members, _current(lake, name))
    pipeline.advance("collections", stream, ALL_TIME, engine)
    links, is_behind = run(resolve(request_log, [_current(lake, name) for name in names]))
    pipeline.advance("collections", stream, ALL_TIME, engine)
    return Expanded(len(names), request_log.found, links, request_log.errors, is_behind or not request_log.has_time)


def _current(lake: Lake, name: str) -> pl.DataFrame:
    return read_results("candidates", slice_files(lake, "candidates", name)[-1:]).drop("page_text", "text")


def poll_and_expand(
    settings: Settings, sources: Sequence[str] | None, on_polls: Callable[[pl.DataFrame], object] = lambda _: None
) -> tuple[pl.DataFrame, Expanded]:
    """Named `sources` are only polled. `on_polls` gets the rows of `polls` at once, since expanding takes minutes."""
    # Open collections have links to fetch even when there is no source to poll.
    only_expands = not sources and not settings.crawl.sources and has_open_collections(settings)
    polls = contract("polls").empty() if only_expands else crawl(settings, sources or None)
    on_polls(polls)
    return polls, Expanded() if sources else _with_voices(settings, expand(settings))


def _with_voices(settings: Settings, expanded: Expanded) -> Expanded:
    voices = follow_voices(settings)
    links = fetch_links_of_voices(settings) if voices.n_requests or voices.swap.n_added else Counter()
    return replace(expanded, voices=voices, links=expanded.links + links)

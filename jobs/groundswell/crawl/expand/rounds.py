"""What `crawl` does: polls the sources, fetches for the open collections, then follows their voices."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from groundswell.config import Settings
from groundswell.crawl import crawl
from groundswell.crawl.expand.flow import Expanded, expand, fetch_links_of_voices, has_open_collections
from groundswell.crawl.tracking.flow import follow_voices
from groundswell.lake.contracts import contract


def poll_and_expand(
    settings: Settings, sources: Sequence[str] | None, on_polls: Callable[[pl.DataFrame], object] = lambda _: None
) -> tuple[pl.DataFrame, Expanded]:
    """Named `sources` are only polled. `on_polls` gets the rows of `polls` at once, since expanding takes minutes."""
    # Open collections have links to fetch even when there is no source to poll.
    only_expands = not sources and not settings.crawl.sources and has_open_collections(settings)
    polls = contract("polls").empty() if only_expands else crawl(settings, sources or None)
    on_polls(polls)
    return polls, Expanded() if sources else with_voices(settings, expand(settings))


def with_voices(settings: Settings, expanded: Expanded) -> Expanded:
    voices = follow_voices(settings)
    links = fetch_links_of_voices(settings) if voices.n_requests or voices.swap.n_added else Counter()
    return replace(expanded, voices=voices, links=expanded.links + links)

"""Asks the sources for more of a collection's posts: by search, by thread, and where a member links to one."""

from datetime import datetime
from functools import partial

import numpy as np
import polars as pl

from groundswell.config import Settings
from groundswell.crawl.expand.request_log import RequestKey, RequestLog
from groundswell.crawl.lookups import Lookup, sources_with
from groundswell.lake.delta import StoreTable
from groundswell.stages.collections.method.classes import parent_rows, with_classes
from groundswell.stages.collections.method.membership import with_replies
from groundswell.stages.collections.method.opening import Row
from groundswell.text.queries.query import phrases
from groundswell.text.urls import post_links


def search(request_log: RequestLog, collection: Row) -> None:
    settings = request_log.settings
    for source in _offering(settings, "search"):
        for phrase in phrases(collection["query"]):
            query = settings.crawl.sources[source].query_for(phrase)
            request = RequestKey(collection["collection"], "search", source, query)
            request_log.run(request, partial(_search, settings, request, collection["since"]))


def fetch_threads(request_log: RequestLog, name: str, members: pl.DataFrame, candidates: pl.DataFrame) -> None:
    """Those never read come first: the linked posts, then the conversations with the most replies still unseen."""
    offering = _offering(request_log.settings, "thread")
    if not offering:
        return
    wanted = []
    for url in candidates.filter(pl.col("rejected").is_null(), pl.col("n_posts") > 0)["url"]:
        if (post := post_links.id_at_source(url)) and (source := _able(request_log.settings, offering, *post)):
            wanted.append(RequestKey(name, "linked", source, post[1]))
    for platform, post_id in _unfinished(members).iter_rows():
        if source := _able(request_log.settings, offering, platform, post_id):
            wanted.append(RequestKey(name, "thread", source, post_id))
    due = sorted(filter(request_log.is_due, dict.fromkeys(wanted)), key=request_log.is_new, reverse=True)
    for request in due[: request_log.settings.collections.max_threads]:
        request_log.run(request, partial(_thread, request_log, request), repeats=request.kind == "thread")


def _offering(settings: Settings, method: str) -> list[str]:
    return sources_with(settings, method) if settings.collections.max_posts else []


def _able(settings: Settings, sources: list[str], platform: str, post_id: str) -> str | None:
    for name in sources:
        options = settings.crawl.sources[name]
        if options.type == platform and options.can_look_up(post_id):
            return name
    return None


def _unfinished(members: pl.DataFrame) -> pl.DataFrame:
    """The first member of each conversation that has more replies than the lake, or may have."""
    posts = with_classes(members).with_columns(n_seen=pl.len().over("source", "root") - 1)
    # A stream's counts date from when a post was made, so the replies seen since are evidence too.
    promise = pl.max_horizontal(pl.col("replies").sum().over("source", "root") - pl.col("n_seen"), pl.col("n_seen"))
    roots = posts.with_columns(promise=promise).filter(pl.col("id") == pl.col("root"), pl.col("promise") > 0)
    return roots.sort(-pl.col("promise"), "created_at", "id").select("source", "id")


def _search(settings: Settings, request: RequestKey, since: datetime | None) -> int:
    return (
        Lookup(settings, request.service)
        .search(request.target, limit=settings.collections.max_posts, since=since)
        .height
    )


def _thread(request_log: RequestLog, request: RequestKey) -> int:
    """Only what descends from the member joins: the rest of its conversation may be about anything."""
    limit = request_log.settings.collections.max_posts
    posts = Lookup(request_log.settings, request.service).thread(request.target, limit=limit)
    if request.kind == "thread":
        target, parents = np.flatnonzero(posts["id"] == request.target), parent_rows(posts)
        thread = with_replies(target, lambda rows: np.flatnonzero(np.isin(parents, rows)))
        found = posts[np.setdiff1d(thread, target)].head(limit)
    else:
        short_id = request.target.rpartition("/")[2]
        found = posts.filter(pl.col("id").str.extract(r"([^/]+)$") == short_id)
    relation = "reply" if request.kind == "thread" else "linked"
    rows = found.with_columns(collection=pl.lit(request.collection), relation=pl.lit(relation))
    StoreTable(request_log.lake, "found_posts").upsert(rows)
    return found.height

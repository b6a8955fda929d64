"""Asks the sources for more of a collection's posts: by search, by thread, and where a member links to one."""

from datetime import datetime
from functools import partial
from urllib.parse import urlsplit

import polars as pl

from groundswell.config import Settings
from groundswell.config.crawl import MastodonOptions
from groundswell.crawl.expand.errands import Errand, Errands
from groundswell.crawl.lookups import Lookup, sources_with
from groundswell.stages.collections.method.classes import parent_rows, with_classes
from groundswell.stages.collections.method.membership import with_replies
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.collections.records import keep
from groundswell.text.queries.query import phrases
from groundswell.text.urls import post_links


def search(errands: Errands, collection: Row) -> None:
    settings = errands.settings
    for source in _offering(settings, "search"):
        for phrase in phrases(collection["query"]):
            options = settings.crawl.sources[source]
            # Without a token, Mastodon searches only hashtags.
            if isinstance(options, MastodonOptions) and not options.token_env:
                phrase = "#" + "".join(filter(str.isalnum, phrase))
            errand = Errand(collection["collection"], "search", source, phrase)
            errands.run(errand, partial(_search, settings, errand, collection["since"]))


def fetch_threads(errands: Errands, name: str, members: pl.DataFrame, candidates: pl.DataFrame) -> None:
    """Those never read come first: the linked posts, then the conversations with the most replies still unseen."""
    offering = _offering(errands.settings, "thread")
    if not offering:
        return
    wanted = []
    for url in candidates.filter(pl.col("rejected").is_null(), pl.col("n_posts") > 0)["url"]:
        if (post := post_links.id_at_source(url)) and (source := _able(errands.settings, offering, *post)):
            wanted.append(Errand(name, "linked", source, post[1]))
    for platform, post_id in _unfinished(members).iter_rows():
        if source := _able(errands.settings, offering, platform, post_id):
            wanted.append(Errand(name, "thread", source, post_id))
    due = sorted(filter(errands.is_due, dict.fromkeys(wanted)), key=errands.is_new, reverse=True)
    for errand in due[: errands.settings.collections.max_threads]:
        errands.run(errand, partial(_thread, errands, errand), repeats=errand.kind == "thread")


def _offering(settings: Settings, method: str) -> list[str]:
    return sources_with(settings, method) if settings.collections.max_posts else []


def _able(settings: Settings, sources: list[str], platform: str, post_id: str) -> str | None:
    """A Mastodon server finds another server's post only for a signed-in account."""
    for name in sources:
        options = settings.crawl.sources[name]
        if options.type == platform and (
            not isinstance(options, MastodonOptions)
            or options.token_env
            or urlsplit(options.server).netloc == urlsplit(post_id).netloc
        ):
            return name
    return None


def _unfinished(members: pl.DataFrame) -> pl.DataFrame:
    """The first member of each conversation that has more replies than the lake, or may have."""
    posts = with_classes(members).with_columns(n_seen=pl.len().over("source", "root") - 1)
    # A stream's counts date from when a post was made, so the replies seen since are evidence too.
    promise = pl.max_horizontal(pl.col("replies").sum().over("source", "root") - pl.col("n_seen"), pl.col("n_seen"))
    roots = posts.with_columns(promise=promise).filter(pl.col("id") == pl.col("root"), pl.col("promise") > 0)
    return roots.sort(-pl.col("promise"), "created_at", "id").select("source", "id")


def _search(settings: Settings, errand: Errand, since: datetime | None) -> int:
    return (
        Lookup(settings, errand.service).search(errand.target, limit=settings.collections.max_posts, since=since).height
    )


def _thread(errands: Errands, errand: Errand) -> int:
    """Only what descends from the member joins: the rest of its conversation may be about anything."""
    limit = errands.settings.collections.max_posts
    posts = Lookup(errands.settings, errand.service).thread(errand.target, limit=limit)
    if errand.kind == "thread":
        is_target = (posts["id"] == errand.target).to_numpy()
        found = posts.filter(with_replies(is_target, parent_rows(posts)) & ~is_target).head(limit)
    else:
        short_id = errand.target.rpartition("/")[2]
        found = posts.filter(pl.col("id").str.extract(r"([^/]+)$") == short_id)
    relation = "reply" if errand.kind == "thread" else "linked"
    rows = found.with_columns(collection=pl.lit(errand.collection), relation=pl.lit(relation))
    keep(errands.lake, "found_posts", rows)
    return found.height

"""Finds and removes the posts of forgotten authors, the copies of them, and the references to them."""

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.copies import by_forgotten
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.posts import KEY, PostStore
from groundswell.lake.results import ResultTable
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.erased import Erased
from groundswell.ops.maintenance.rows import joined, searched
from groundswell.text.urls.owners import owners

FOUND = pl.Schema(dict.fromkeys([*KEY, "digest"], pl.String))


def remove_their_posts(lake: Lake, readers: list[Lake], forgotten: Forgotten, change_log: ChangeLog) -> pl.DataFrame:
    """Returns the keys of those posts, with any that only a collection of `readers` or a tombstone still had."""
    if not forgotten:
        return FOUND.to_frame()
    store = PostStore(lake)
    own = by_forgotten(store.scan(), forgotten)
    stored = pl.concat([own, store.copies(own)]).unique(KEY)
    files = (path for reader in readers for path in ResultTable(reader, "collection_posts").files())
    columns = [*KEY, "created_at", "author", "url", "text"]
    collected = searched(lake, files, columns, lambda batch: by_forgotten(joined(batch).lazy(), forgotten), change_log)
    dead = StoreTable(lake, "tombstones").scan().select(KEY).collect()
    named = owners(dead["id"])
    dead = dead.with_columns(digest=forgotten.digests(named["author"], named["source"])).drop_nulls("digest")
    found = pl.concat([stored, *collected, dead]).unique(KEY)
    change_log.record(lake, "forget", lake.folder("store", "posts"), stored.height)
    change_log.record(lake, "erase", lake.folder("store", "tombstones"), dead.height)
    if not change_log.dry_run:
        store.forget(found)
    return found


def clean_history(lake: Lake, change_log: ChangeLog) -> None:
    """An earlier version of a post may be a forgotten author's, though the post no longer is."""
    store = PostStore(lake)
    keys = store.barred_history()
    if change_log.record(lake, "erase", lake.folder("store", store.history.contract.name), keys.height):
        store.clean_history(keys)


def unlink_replies(lake: Lake, erased: Erased, change_log: ChangeLog) -> None:
    """The id of the post that a reply answers may name its author."""
    if not (erased.forgotten or erased.theirs.height):
        return
    store = PostStore(lake)
    parents = store.scan().select("source", "reply_to").drop_nulls().unique().collect(engine="streaming")
    theirs = parents.filter(erased.their_posts(parents["source"], parents["reply_to"]))
    if change_log.record(lake, "erase", lake.folder("store", "posts"), theirs.height):
        store.unlink_replies(theirs)

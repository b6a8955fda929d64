"""Forgets authors, lists those who are forgotten, and lets them in again."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.copies import IS_TWEET, TWITTER
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ANY_SOURCE, ASKED, TABLE, Forgotten, plain_name, tables
from groundswell.lake.gates import erasing
from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.flow import LEASE, erase_family, families
from groundswell.ops.maintenance.locks import fetching_leases, wait_for_leases
from groundswell.ops.maintenance.sweeping import Settling, sweep
from groundswell.ops.maintenance.warc_files import warc_files
from groundswell.text.urls.owners import owners

MOST_SUGGESTIONS = 5
Names = Sequence[str] | str


@erasing()
def forget(
    settings: Settings, authors: Names, source: str | None = None, *, dry_run: bool = False, engine_name: str = "local"
) -> ChangeLog:
    """Removes the authors from every stream and from the disk, and keeps them out."""
    lake, named, change_log = Lake.open(settings), _named(authors, source), ChangeLog(dry_run)
    with lake.lease(LEASE, all_streams=True):
        chosen, known = families(settings), Forgotten.of(lake)
        lakes = [each.lake for family in chosen for each in family] or [lake]
        fresh = known.entries(named, ASKED).join(known.rows, on=contract(TABLE).key, how="anti")
        change_log.remarks += _remarks(lakes, named, is_new=fresh.height > 0)
        if not dry_run:
            for each in lakes:
                StoreTable(each, TABLE).upsert(fresh)
            # Whoever is storing posts may have read the list before that.
            for each in lakes:
                wait_for_leases(each, fetching_leases(each))
            with StoreTable(lake, "posts").writing():
                pass
        settling, forgotten = Settling(), Forgotten(pl.concat([known.rows, fresh]))
        for family in chosen:
            own = family[0].lake
            with change_log.catching(f"Erasing from stream '{own.stream}'"):
                files = {kind: warc_files(own, kind) for kind in ("api", "pages")}
                erase_family(family, forgotten, files, engine_name, change_log, settling)
        with change_log.catching("Removing replaced files"):
            sweep(lakes, settings.maintain.grace, "after running work", settling, change_log)
    return change_log


def forgotten_authors(settings: Settings, authors: Names = (), source: str | None = None) -> pl.DataFrame:
    """The list has no names, so an entry shows one only if it is among `authors`. With any, no other is listed."""
    known = Forgotten.of(Lake.open(settings))
    if authors:
        rows = _entries_of(known, _named(authors, source))
    else:
        rows = known.rows.filter(pl.col("source") == source.lower() if source else True)
    rows = rows.sort("forgotten_at", "source", "digest").unique(["source", "digest"], keep="first", maintain_order=True)
    return rows.select("forgotten_at", "source", "author" if authors else "digest")


def lift(settings: Settings, authors: Names, source: str | None = None, *, dry_run: bool = False) -> pl.DataFrame:
    """Lets later ingests and crawls store the authors again. Nothing comes back by itself. Returns what was lifted."""
    lake, named = Lake.open(settings), _named(authors, source)
    with lake.lease(LEASE, all_streams=True):
        known = Forgotten.of(lake, with_gone=True)
        lifted = _entries_of(known, named)
        lifted = lifted.filter(pl.col("source") == source.strip().lower()) if source else lifted
        if missing := [name for name in named["author"] if name not in lifted["author"]]:
            where = f" at source '{source}' alone" if source else ""
            raise InputError(f"'{missing[0]}' is not forgotten{where}. `groundswell forget --list NAME` tells.")
        if not dry_run:
            staying = known.rows.filter(reason=ASKED).join(lifted, on=contract(TABLE).key, how="anti")
            for stream in lake.streams():
                _let_posts_in(StoreTable(replace(lake, stream=stream), "forgotten_posts"), staying)
            for table in tables(lake):
                table.delete(lifted)
    return lifted.select("source", "author").unique().sort("author", "source")


def _let_posts_in(table: StoreTable, staying: pl.DataFrame) -> None:
    posts = table.scan().drop_nulls("digest").with_columns(pl.col("source").str.to_lowercase()).collect()
    posts = posts.join(staying, on=["source", "digest"], how="anti")
    table.delete(posts.join(staying.filter(source=ANY_SOURCE), on="digest", how="anti"))


def _entries_of(known: Forgotten, named: pl.DataFrame) -> pl.DataFrame:
    rows = known.matching(named["author"]).join(named, on="author", suffix="_asked")
    is_any = pl.any_horizontal(pl.col("source", "source_asked") == ANY_SOURCE)
    return rows.filter(is_any | (pl.col("source") == pl.col("source_asked")))


def _named(authors: Names, source: str | None) -> pl.DataFrame:
    """A profile's or a post's address stands for its author, at any source unless one is given."""
    typed = pl.Series("author", [authors] if isinstance(authors, str) else authors, pl.String).str.strip_chars()
    names = pl.select(author=plain_name(pl.coalesce(owners(typed)["author"], typed)))
    if names.is_empty() or "" in names["author"]:
        raise InputError("Name an author, as the `author` column of `posts` has it, or give their profile's address.")
    if source is not None and not source.strip():
        raise InputError("The source is empty. Leave it out to mean every source.")
    return names.unique(maintain_order=True).with_columns(source=pl.lit((source or ANY_SOURCE).strip().lower()))


def _remarks(lakes: list[Lake], named: pl.DataFrame, *, is_new: bool) -> list[str]:
    """A mistyped name must not pass for someone forgotten."""
    authors = [
        StoreTable(lake, "posts").scan().select("source", "author", is_tweet=IS_TWEET).unique() for lake in lakes
    ]
    stored = pl.concat(authors).collect(engine="streaming").with_columns(name=plain_name(pl.col("author")))
    remarks, own = [], pl.col("name")
    for name, source in named.rows():
        is_there = (pl.col("source").str.to_lowercase() == source) | (source == ANY_SOURCE)
        is_there |= pl.col("is_tweet") & (source == TWITTER)
        if not is_new or stored.filter(is_there, name=name).height:
            continue
        near = (
            stored.filter(own.str.split("@").list.first() == name.partition("@")[0])
            .select("source", "author")
            .unique()
            .sort("author", "source")
        )
        offers = ", ".join(f"{author} ({at})" for at, author in near.head(MOST_SUGGESTIONS).rows())
        remarks.append(f"No stored post is by '{name}'{f' at {source}' * (source != ANY_SOURCE)}.")
        remarks[-1] += f" Did you mean {offers}?" * bool(offers)
        if "." in name and "@" not in name and "bluesky" in stored["source"]:
            remarks[-1] += " A Bluesky author is stored by DID, such as did:plc:…, not by handle."
    return remarks

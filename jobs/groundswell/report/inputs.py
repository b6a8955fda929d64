"""Reads the lake for the report, and notes what was read, so that a page is made again only when that changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from groundswell.hashing import digest
from groundswell.lake.cache import read_cached, write_cached
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.manifests import Entry, checksums_of, read_manifests, versions_of_files
from groundswell.lake.query.tables import table_files
from groundswell.lake.results import read_results, read_slice
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.times import Grid

Row = dict[str, Any]
PostKey = tuple[str, str]
"""A post's source and id."""
POST_COLUMNS = ("source", "id", "created_at", "author", "title", "text", "url")
# These have a file for a collection's day, and only its latest is shown.
BY_COLLECTION = ("seeds", "voices", "profiles")
WHOLE = "all"


class Inputs:
    """An input is a table's day, a collection's latest file, or a whole table. Its key is `table/which`.

    Files are listed and stamped before they are read, so one that changes meanwhile is due at the next refresh.
    """

    def __init__(self, stream: Stream, revision: str, summaries: dict[str, bytes] | None = None) -> None:
        """`summaries` is a cache in memory, for a reader whose files no erasure would refresh."""
        self.stream, self.lake, self.settings = stream, stream.lake, stream.settings
        self.grid = Grid.of(stream.settings.topics)
        self.used: set[str] = set()
        self._revision, self.summaries = revision, summaries
        self._listings: dict[str, dict[str, list[LakePath]]] = {}
        self._checksums: dict[str, dict[LakePath, str]] = {}
        # Neighbouring pages read the same days.
        self._rows = lru_cache(32)(self._read_all)

    def stamp(self, key: str) -> str:
        table, _, which = key.partition("/")
        return " ".join(self._stamp_of(table, path) for path in self.listing(table).get(which, []))

    def listing(self, table: str) -> dict[str, list[LakePath]]:
        if table not in self._listings:
            found: dict[str, list[LakePath]] = defaultdict(list)
            for path in table_files(self.stream.posts_lake if table == "posts" else self.lake, table):
                if table in BY_COLLECTION:
                    found[path.stem] = [path]
                else:
                    found[str(day_of(path)) if path.parent.name.startswith("date=") else WHOLE].append(path)
            self._listings[table] = dict(found)
        return self._listings[table]

    def files(self, table: str, which: date | str) -> list[LakePath]:
        self.used.add(key := f"{table}/{which}")
        self.stamp(key)
        return self.listing(table).get(str(which), [])

    def rows(self, table: str, among: Iterable[date | str]) -> pl.DataFrame:
        """The rows of some days, or the current rows of some collections."""
        parts = [self._rows(table, str(which)) for which in among if self.files(table, which)]
        return pl.concat(parts) if parts else contract(table).empty()

    def stored_posts(self, day: date) -> pl.LazyFrame:
        """From the store, which a deleted post leaves at once."""
        return StoreTable(self.stream.posts_lake, "posts").scan(self.files("posts", day))

    def posts(self, keys: Iterable[PostKey], days: Iterable[date]) -> dict[PostKey, Row]:
        """Days are tried in turn until all are found."""
        wanted, found = set(keys), dict[PostKey, Row]()
        for day in dict.fromkeys(days):
            if not wanted:
                break
            posts = self.stored_posts(day).filter(pl.col("id").is_in([key[1] for key in wanted]))
            rows = {(row["source"], row["id"]): row for row in posts.select(POST_COLUMNS).collect().to_dicts()}
            found |= {key: rows[key] for key in wanted & rows.keys()}
            wanted -= rows.keys()
        return found

    def summary(self, table: str, reduce: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone) -> pl.DataFrame:
        """A whole table, with each file reduced. It is cached, so only files that have changed are read."""
        cached = self.lake.folder("cache", "report") / f"{table}.arrow"
        files = {digest(self._stamp_of(table, path), self._revision): path for path in self._all_files(table)}
        saved = read_cached(cached) if self.summaries is None else self.summaries.get(table)
        known = pl.read_ipc(saved) if saved else pl.DataFrame(schema={"file": pl.String})
        kept = known.filter(pl.col("file").is_in(list(files)))
        unknown = files.keys() - set(kept["file"].unique())
        reduced = {stamp: reduce(read_file(table, files[stamp])) for stamp in sorted(unknown)}
        # A row of nulls marks a file that gave none as read.
        parts = [(own if own.height else own.clear(1)).with_columns(file=pl.lit(key)) for key, own in reduced.items()]
        empty = reduce(contract(table).empty()).with_columns(file=pl.lit(""))
        rows = pl.concat([empty, *([kept] if kept.height else []), *parts], rechunk=True)
        if unknown or kept.height != known.height:
            saved = rows.write_ipc(None).getvalue()
            if self.summaries is None:
                write_cached(cached, saved)
            else:
                self.summaries[table] = saved
        return rows.drop("file").drop_nulls(empty.columns[0])

    def _all_files(self, table: str) -> list[LakePath]:
        return [path for own in self.listing(table).values() for path in own]

    def _stamp_of(self, table: str, path: LakePath) -> str:
        """It follows the content. A Delta table never changes a file, so there the name is enough."""
        if contract(table).storage == "store":
            return path.name
        if table not in self._checksums:
            versions = versions_of_files(self._all_files(table))
            self._checksums[table] = checksums_of(self.lake, f"report-{table}", versions, self._published)
        return f"{path.parent.name}/{path.name} {self._checksums[table].get(path)}"

    @cached_property
    def _published(self) -> dict[LakePath, Entry]:
        return read_manifests(self.lake)

    def _read_all(self, table: str, which: str) -> pl.DataFrame:
        return pl.concat(read_file(table, path) for path in self.listing(table)[which])


def read_file(table: str, path: LakePath, columns: list[str] | None = None) -> pl.DataFrame:
    """A run may have removed the file since it was listed."""
    try:
        return read_slice(path, columns) if columns else read_results(table, [path])
    except FileNotFoundError:
        return contract(table).empty().select(columns or pl.all())


def post_keys(row: Row) -> list[PostKey]:
    return list(zip(row["post_sources"], row["post_ids"], strict=True))


def days_between(first: datetime, last: datetime) -> list[date]:
    return [first.date() + timedelta(days=n) for n in range((last.date() - first.date()).days + 1)]

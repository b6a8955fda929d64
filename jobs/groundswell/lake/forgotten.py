"""The authors who are kept out of every stream. The list holds digests, so it names nobody."""

import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl
from polars_hash import CryptographicHashingNameSpace

from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import Lake
from groundswell.text.urls.owners import owners

TABLE, ANY_SOURCE, ASKED, GONE = "forgotten", "*", "asked", "gone"


def without_forgotten(lake: Lake, rows: pl.DataFrame, *author_columns: str, source: str = "source") -> pl.DataFrame:
    """The rows in which none of the columns, by default `author`, names a forgotten author of the row's source."""
    forgotten = Forgotten.of(lake)
    for column in author_columns or ["author"]:
        rows = rows.filter(~forgotten.names(rows[column], rows[source]))
    return rows


def plain_name(author: pl.Expr) -> pl.Expr:
    """The one spelling of all the ways to type a handle."""
    return author.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.replace(r"^(@|/?u/)", "")


@dataclass(frozen=True)
class Forgotten:
    rows: pl.DataFrame
    """Of the table `forgotten`."""

    @classmethod
    def of(cls, lake: Lake, *, with_gone: bool = False) -> "Forgotten":
        """Those of all streams who asked. `with_gone` adds the accounts that ended or opted out."""
        parts = [table.scan().filter((pl.col("reason") == ASKED) | with_gone).collect() for table in tables(lake)]
        return cls(pl.concat([contract(TABLE).empty(), *parts]).unique(maintain_order=True))

    def __bool__(self) -> bool:
        return not self.rows.is_empty()

    def names(self, authors: pl.Series, sources: pl.Series | None = None, times: pl.Series | None = None) -> pl.Series:
        """Whether each author is forgotten: at any source, where none is given. A gone account needs `times`."""
        return self.digests(authors, sources, times).is_not_null()

    def owns(self, addresses: pl.Series) -> pl.Series:
        """Whether each address or post id names a forgotten author."""
        if not self:
            return pl.repeat(False, len(addresses), eager=True)
        named = owners(addresses)
        return self.names(named["author"], named["source"])

    def digests(self, authors: pl.Series, sources: pl.Series | None, times: pl.Series | None = None) -> pl.Series:
        """The digest of each author who is forgotten, and null for the others."""
        digests = pl.repeat(None, len(authors), dtype=pl.String, eager=True)
        if not self or (found := self.matching(authors)).is_empty():
            return digests
        given = pl.DataFrame({"author": authors}).with_columns(
            own_source=pl.lit(sources, pl.String).str.to_lowercase(), at=pl.lit(times, pl.Datetime("us", "UTC"))
        )
        hits = given.with_row_index().join(found, on="author")
        hits = hits.filter(
            (pl.col("source") == ANY_SOURCE) | (pl.col("source") == pl.col("own_source")).fill_null(True),
            (pl.col("at") <= pl.col("until")).fill_null(pl.col("until").is_null()),
        )
        hits = hits.unique("index").sort("index")
        return digests.scatter(hits["index"], hits["digest"])

    def matching(self, authors: pl.Series) -> pl.DataFrame:
        """The list's rows for these authors, each with its `author` as spelt there."""
        distinct = authors.cast(pl.String).drop_nulls().unique().to_frame("author")
        salted = distinct.join(self.rows.select("salt").unique(), how="cross")
        return self.rows.join(salted.with_columns(digest=_digest()), on=["salt", "digest"])

    def entries(self, authors: pl.DataFrame, reason: str) -> pl.DataFrame:
        """New rows for a frame of `source`, `author` and perhaps `until`."""
        rows = authors.with_columns(
            pl.col("source").str.to_lowercase(),
            salt=pl.lit(self.rows["salt"].min() or secrets.token_hex(16)),
            reason=pl.lit(reason),
            forgotten_at=datetime.now(UTC),
        )
        return contract(TABLE).conform(rows.with_columns(digest=_digest()))


def note_gone(lake: Lake, authors: pl.DataFrame) -> None:
    """Keeps out what these accounts, given as `source`, `author` and `until`, posted up to then."""
    if (authors := authors.drop_nulls()).is_empty():
        return
    known, key = Forgotten.of(lake, with_gone=True), contract(TABLE).key
    rows = known.entries(authors, GONE).sort("until")
    before = known.rows.group_by(key).agg(before=pl.col("until").max())
    is_later = (pl.col("until") > pl.col("before")).fill_null(True)
    StoreTable(lake, TABLE).upsert(rows.join(before, on=key, how="left", maintain_order="left").filter(is_later))


def tables(lake: Lake) -> list[StoreTable]:
    streams = sorted(path.name.removeprefix("stream=") for path in (lake.root / "store" / TABLE).glob("stream=*"))
    return [StoreTable(replace(lake, stream=stream), TABLE) for stream in streams]


def _digest() -> pl.Expr:
    digest: pl.Expr = CryptographicHashingNameSpace(pl.col("salt") + plain_name(pl.col("author"))).sha2_256()
    return digest

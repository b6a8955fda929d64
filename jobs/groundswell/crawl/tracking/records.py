"""What is remembered about authors: each lookup's outcome, and the follow edges that it showed."""

from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import Forgotten, without_forgotten
from groundswell.stages.collections.method.opening import Row

LOOKUPS = "author_lookups"
OWNER = {"followers": "followee", "followees": "follower"}
"""The column of `follows` that holds the author whose list it is."""
ENDS = ["follower", "followee"]


@dataclass
class Findings:
    """Gathered since the last commit. Each author is a pair of `source` and name."""

    lookups: list[Row] = field(default_factory=list)
    edges: list[Row] = field(default_factory=list)
    whole_lists: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: {kind: [] for kind in OWNER})
    hiding: list[tuple[str, str]] = field(default_factory=list)
    """Authors who hide their lists, or have opted out."""
    gone: list[tuple[str, str]] = field(default_factory=list)

    def add_list(self, source: str, author: str, kind: str, accounts: list[str], seen_at: datetime) -> None:
        [other] = set(ENDS) - {OWNER[kind]}
        common = {"source": source, OWNER[kind]: author, "seen_at": seen_at}
        self.edges += [common | {other: account} for account in accounts if account != author]

    def commit(self, lake: Lake) -> None:
        """The lookups come last, so a crash before them only has the same lists fetched again."""
        follows, hiding = StoreTable(lake, "follows"), _authors(self.hiding)
        edges = without_forgotten(lake, contract("follows").frame(self.edges), *ENDS)
        stored, stale = follows.scan(), []
        for kind, end in OWNER.items():
            edges = edges.join(hiding, left_on=["source", end], right_on=["source", "author"], how="anti")
            listed = _naming(stored, _authors(self.whole_lists[kind]), end)
            stale += [listed.join(edges.lazy(), on=follows.contract.key, how="anti"), _naming(stored, hiding, end)]
        follows.delete(pl.concat(stale).collect())
        follows.upsert(edges)
        gone = _authors(self.gone)
        rows = without_forgotten(lake, contract(LOOKUPS).frame(self.lookups))
        StoreTable(lake, LOOKUPS).upsert(rows.join(gone, on=gone.columns, how="anti"))
        for table in (StoreTable(lake, LOOKUPS), StoreTable(lake, "tracked")) if self.gone else ():
            table.delete(_naming(table.scan(), gone, "author").collect())


def drop_the_gone(lake: Lake) -> None:
    """Removes what was fetched about authors who, as a poll has since seen, have left or opted out."""
    lookups = StoreTable(lake, LOOKUPS).scan().group_by("source", "author").agg(pl.max("tried_at")).collect()
    entries = Forgotten.of(lake, with_gone=True).matching(lookups["author"])
    later = lookups.join(entries, on=["source", "author"]).filter(pl.col("forgotten_at") >= pl.col("tried_at"))
    if gone := later.select("source", "author").rows():
        Findings(hiding=gone, gone=gone).commit(lake)


def _authors(pairs: list[tuple[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(pairs, {"source": pl.String, "author": pl.String}, orient="row")


def _naming(rows: pl.LazyFrame, authors: pl.DataFrame, column: str) -> pl.LazyFrame:
    named = rows.filter(pl.col(column).is_in(authors["author"].implode()))
    return named.join(authors.lazy(), left_on=["source", column], right_on=["source", "author"], how="semi")

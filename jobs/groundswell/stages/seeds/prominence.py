"""Tells each candidate how prominent its posters are. Their names go no further than this."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.paths import LakePath
from groundswell.runtime.batches import read_in_parts
from groundswell.stages.seeds.method.lists import LIST, Lists, divided

AUTHOR = ["source", "author"]
# A task reads all the members, a part at a time, so it serves several shards.
SHARDS_A_TASK = 5


@dataclass(frozen=True)
class Voices:
    """What stands for one day of a collection."""

    ranking: LakePath | None
    member_files: list[LakePath]

    @classmethod
    def of(cls, day: date, rankings: list[LakePath], members: list[LakePath]) -> "Voices":
        """The collection's files are oldest first."""
        rankings, members = (files[: bisect_right(files, day, key=day_of)] for files in (rankings, members))
        return cls(rankings[-1], members) if rankings else cls(None, [])


def add_prominence(lists: Lists, voices: Sequence[Voices]) -> None:
    """By rank, since each method has its own scale. A lone author has nobody to be compared with."""
    if lists.shards and any(own.member_files for own in voices):
        lists.across(["post_sources", "post_ids"], partial(_prominence, voices), SHARDS_A_TASK)


def _prominence(voices: Sequence[Voices], links: pl.DataFrame) -> pl.DataFrame:
    posts = links.with_row_index("at").select("at", LIST, source="post_sources", id="post_ids").explode(KEY)
    members, holders = _numbered([own.member_files for own in voices])
    rankings, ranked_by = _numbered([[own.ranking] if own.ranking else [] for own in voices])
    # A file of members serves many days' lists, so posts are matched by collection, and then by file.
    names = pl.Series([path.stem for path in members])
    posts = posts.join(holders.select(LIST, name=names.gather(holders["file"])).unique(), on=LIST)
    parts = (part.with_columns(name=names.gather(part["file"])) for part in read_in_parts(members, [*KEY, "author"]))
    found = [
        posts.join(part, on=["name", *KEY]).join(holders, on=[LIST, "file"])["at", LIST, *AUTHOR] for part in parts
    ]
    prominence = pl.repeat(None, links.height, dtype=pl.Float64, eager=True).alias("prominence")
    if not found:
        return prominence.to_frame()
    authored, n_authors, ranks = pl.concat(found).join(ranked_by, on=LIST), np.zeros(len(rankings)), []
    for part in read_in_parts(rankings, [*AUTHOR, "rank"]):
        n_authors += np.bincount(part["file"], minlength=len(rankings))
        ranks.append(authored.join(part, on=["file", *AUTHOR])["at", "file", "rank"])
    if ranks:
        best = pl.concat(ranks).group_by("at", "file").agg(pl.min("rank"))
        share = divided(pl.col("rank").log(), pl.lit(pl.Series(n_authors).gather(best["file"])).log())
        prominence.scatter(best["at"], best.select((1 - share).fill_nan(None).round(12).clip(0, 1)).to_series())
    return prominence.to_frame()


def _numbered(files: Sequence[Sequence[LakePath]]) -> tuple[list[LakePath], pl.DataFrame]:
    """The distinct files, and the `list` and `file` of each use."""
    places = dict[LakePath, int]()
    uses = [(own, places.setdefault(path, len(places))) for own, paths in enumerate(files) for path in paths]
    return list(places), pl.DataFrame(uses, {LIST: pl.Int32, "file": pl.Int32}, orient="row")

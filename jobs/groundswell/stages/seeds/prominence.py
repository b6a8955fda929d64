"""Tells each candidate how prominent its posters are. Their names go no further than this."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from groundswell.lake.layout import day_of
from groundswell.lake.posts import KEY
from groundswell.lake.results import read_slice
from groundswell.stages.collections.links.joins import with_matches


@dataclass(frozen=True)
class Voices:
    """What stands for one day of a collection."""

    ranking: Path | None
    member_files: list[Path]

    @classmethod
    def of(cls, candidates: Path, rankings: Mapping[str, list[Path]], members: Mapping[str, list[Path]]) -> "Voices":
        def so_far(files: Mapping[str, list[Path]]) -> list[Path]:
            return [path for path in files.get(candidates.stem, []) if day_of(path) <= day_of(candidates)]

        return cls(next(reversed(so_far(rankings)), None), so_far(members))

    def with_prominence(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """By rank, since each method has its own scale. A lone author has nobody to be compared with."""
        if not (self.ranking and self.member_files):
            return candidates
        voices = read_slice(self.ranking, ["source", "author", "rank"])
        voices = voices.select("source", "author", prominence=1 - pl.col("rank").log() / pl.len().log()).drop_nans()
        days = (read_slice(path, [*KEY, "author"]) for path in self.member_files)
        authored = pl.concat(days).lazy().join(voices.lazy(), on=["source", "author"])
        posts = candidates.lazy().select("url", source="post_sources", id="post_ids").explode(KEY)
        best = posts.join(authored, on=KEY).group_by("url").agg(pl.max("prominence").round(12).clip(0, 1))
        return with_matches(candidates, best.collect(engine="streaming"), "url")

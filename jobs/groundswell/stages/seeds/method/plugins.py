"""Seed rankers from users' packages."""

from abc import ABC, abstractmethod

import polars as pl

from groundswell.config.plugins import load_plugin
from groundswell.config.seeds import SeedSettings
from groundswell.errors import GroundswellError
from groundswell.stages.seeds.method.lists import LIST, Lists
from groundswell.stages.seeds.method.subject import Subject


class SeedRanker(ABC):
    revision: int = 1
    """Raise it when the code gives other scores, so that the next run ranks again."""

    @abstractmethod
    def scored(self, seeds: pl.DataFrame, subject: Subject) -> pl.DataFrame:
        """Each row's `url`, its `score` from 0 to 1 and its `reasons`. `seeds` have the default ranker's."""


def added_ranker(settings: SeedSettings) -> SeedRanker | None:
    built_in: dict[str, SeedRanker | None] = {"topical": None, "norm": None}
    return load_plugin("seed_rankers", settings.method or "topical", SeedRanker, built_in)


def add_scores_of(ranker: SeedRanker, name: str, lists: Lists) -> None:
    """A ranker is promised each list whole, so one task holds it."""
    subjects = lists.subjects

    def scored(links: pl.DataFrame) -> pl.DataFrame:
        parts = links.group_by(LIST, maintain_order=True)
        return pl.concat(_scores_of(ranker, name, seeds, subjects[own]) for (own,), seeds in parts)

    lists.across(list(lists.shards[0].columns), scored)


def _scores_of(ranker: SeedRanker, name: str, seeds: pl.DataFrame, subject: Subject) -> pl.DataFrame:
    try:
        given = ranker.scored(seeds, subject)
        reasons = pl.concat_list("reasons").cast(pl.List(pl.String)).list.drop_nulls()
        given = given.select(pl.col("url").cast(pl.String), pl.col("score").cast(pl.Float64), reasons)
    except Exception as error:
        raise GroundswellError(f"The seed ranker '{name}' failed: {type(error).__name__}: {error}") from error
    duties = {
        "return each url once": given["url"].sort().equals(seeds["url"].sort()),
        "give every link a score from 0 to 1": given["score"].is_between(0, 1).sum() == given.height,
        "give every link a reason": (given["reasons"].list.len() > 0).sum() == given.height,
    }
    if failed := [duty for duty, is_done in duties.items() if not is_done]:
        raise GroundswellError(f"The seed ranker '{name}' must {' and '.join(failed)}.")
    return seeds.select("url").join(given, on="url", maintain_order="left").drop("url")

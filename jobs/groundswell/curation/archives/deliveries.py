"""Tells which night's list a crawl was of, and so which seeds it should have."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

import polars as pl

from groundswell.curation.exports.matrix import read_facts
from groundswell.curation.exports.package import is_in_delta
from groundswell.lake.results import read_slice
from groundswell.paths import LakePath

NIGHTS_BACK = 14
Tried = Mapping[str, datetime]
"""When a crawl last asked for each seed that it has a record of."""


@dataclass(frozen=True)
class Delivery:
    night: date
    out_since: datetime
    delta: frozenset[str]
    others: frozenset[str]
    """The rest of its full list."""

    @classmethod
    def of(cls, night: date, matrices: dict[date, LakePath], collection: str | None) -> Self:
        listed = read_slice(matrices[night]).filter(status="listed")
        listed = listed.filter(collection=collection) if collection else listed
        # An earlier export of this night had the captured ones in its delta.
        listed = listed.with_columns(pl.col("change").replace("captured", "added"))
        delta = frozenset(listed.filter(is_in_delta(is_merged=collection is None))["url"])
        return cls(night, _out_since(matrices[night]), delta, frozenset(listed["url"]) - delta)

    def is_crawled_in_full(self, given: Tried, recent: Tried) -> bool:
        """A crawl of the delta meets a few of the other seeds too, by links and redirects."""
        return self.has_half_of(self.others, given, recent)

    def has_half_of(self, seeds: frozenset[str], given: Tried, recent: Tried) -> bool:
        tried = {*given, *(url for url, at in recent.items() if at >= self.out_since)}
        return 2 * len(seeds & tried) >= len(seeds) and not seeds.isdisjoint(given)


def behind(given: Tried, recent: Tried, matrices: dict[date, LakePath], collection: str | None) -> Delivery:
    """The last night that was out when the crawl ran, unless the crawl has none of its delta and half of an older one.

    `given` is of the files at hand, and `recent` also of those that were given in the last days.
    """
    nights = sorted(matrices, reverse=True)
    if given:
        midway = sorted(given.values())[len(given) // 2]
        nights = nights[next((n for n, night in enumerate(nights) if _out_since(matrices[night]) <= midway), 0) :]
    likeliest = Delivery.of(nights[0], matrices, collection)
    if not given or not likeliest.delta.isdisjoint(given) or likeliest.is_crawled_in_full(given, recent):
        return likeliest
    older = (Delivery.of(night, matrices, collection) for night in nights[1:NIGHTS_BACK])
    return next((each for each in older if each.has_half_of(each.delta, given, recent)), likeliest)


def _out_since(matrix: LakePath) -> datetime:
    """Most crawlers write whole seconds."""
    return read_facts(matrix).first_created_at.replace(microsecond=0)

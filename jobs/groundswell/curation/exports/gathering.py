"""Reads each collection's ranking as of a cut-off."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from groundswell.config import Settings
from groundswell.curation.exports.matrix import TABLE, CollectionFacts
from groundswell.curation.exports.nights import JUST_ENDED
from groundswell.curation.exports.rewinding import first_posted, has_later_posts, rewound
from groundswell.curation.review.deciding import collection_names
from groundswell.curation.review.merges import IS_PAGE_PIN
from groundswell.curation.review.verdicts import EVERY_COLLECTION, decisions_in_force, matches, redirects
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.layout import day_of
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, read_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import LocalEngine
from groundswell.stages import pipeline
from groundswell.stages.registry import stage, stage_names
from groundswell.times import ALL_TIME, midnight

BEFORE_THE_WEB = datetime(1990, 1, 1, tzinfo=UTC)


def with_since(collections: pl.DataFrame, seeds: pl.DataFrame) -> pl.DataFrame:
    """Adds `since`, when each seed's event began. A capture from before then does not show the event."""
    starts = collections.select("collection", since=pl.col("start").dt.truncate("1s"))
    dated = seeds.join(starts, on="collection", how="left", maintain_order="left")
    return dated.with_columns(pl.col("since").fill_null(BEFORE_THE_WEB))


@dataclass(frozen=True)
class Ranked:
    seeds: pl.DataFrame
    collections: pl.DataFrame
    facts: dict[str, CollectionFacts]
    decisions: pl.DataFrame


def as_of(lake: Lake, settings: Settings, cutoff: datetime, now: datetime) -> Ranked:
    """The rankings as the cut-off left them, with today's decisions. Just after it, the lake's own will do."""
    stream, engine = Stream.as_pinned(settings), LocalEngine(settings.engine.workers)
    pipeline.repair(stream, engine, stage_names(["seeds"]))
    if now - cutoff < JUST_ENDED or not has_later_posts(stream, cutoff):
        # A crawl changes the candidates and ranks nothing, which would leave dead links and deleted posts in the list.
        if lake.folder("tables", "candidates").exists():
            stage("seeds").advance(stream, ALL_TIME, engine)
        seeds, facts = _rankings(lake, cutoff)
        return Ranked(seeds, read_table(lake, "collections"), facts, decisions_in_force(lake))
    with rewound(settings, cutoff) as past:
        (seeds, facts), collections = _rankings(past, cutoff), read_table(past, "collections")
        names = _permanent_names(read_table(past, "openings"), read_table(lake, "openings"), cutoff)
    is_known, name = pl.col("collection").is_in(list(names)), pl.col("collection").replace(names)
    seeds, collections = (rows.filter(is_known).with_columns(name) for rows in (seeds, collections))
    facts = {names[then]: known for then, known in facts.items() if then in names}
    return Ranked(seeds, collections, facts, _without_later_pins(lake, cutoff, list(facts)))


def _permanent_names(past: pl.DataFrame, present: pl.DataFrame, cutoff: datetime) -> dict[str, str]:
    """For each collection that had begun, the name that decisions know it by. A later merge can move a name's date."""
    known = set(present["collection"])
    opened = present.filter(~pl.col("collection").is_in(past["collection"].implode()), opened_by="event")
    renamed = {(time, name.split("-", 3)[-1]): name for name, time in opened.select("collection", "opened_at").rows()}
    begun = past.filter((pl.col("since") < cutoff).fill_null(True)).select("collection", "opened_at")
    return {
        name: name if name in known else renamed.get((time, name.split("-", 3)[-1]), name)
        for name, time in begun.rows()
    }


def _without_later_pins(lake: Lake, cutoff: datetime, collections: list[str]) -> pl.DataFrame:
    """A pin lists its page even with no candidate, so it could bring in a page or a collection from the future."""
    decisions = decisions_in_force(lake)
    if (pins := decisions.filter(IS_PAGE_PIN)).is_empty():
        return decisions
    later = first_posted(lake).filter(pl.col("created_at") >= cutoff)
    early = pins.join(matches(later, pins, redirects(lake)), on=["collection", "target_key"], how="anti")
    early = early.filter(pl.col("collection").is_in([EVERY_COLLECTION, *collections]))
    return pl.concat([decisions.filter(~IS_PAGE_PIN), early])


def _rankings(lake: Lake, cutoff: datetime) -> tuple[pl.DataFrame, dict[str, CollectionFacts]]:
    """Only the columns that the matrix has: post ids and links as posted can tell who posted them."""
    columns = [name for name in contract(TABLE).columns if name in contract("seeds").columns]
    days, parts = ResultTable(lake, "seeds").by_name(), [contract("seeds").empty().select(columns)]
    facts = {name: CollectionFacts() for name in sorted({*collection_names(lake), *days})}
    for name, files in days.items():
        # A collection with only a curator's links may have been ranked on no earlier day.
        file = [files[0], *(path for path in files if midnight(day_of(path)) < cutoff)][-1]
        seeds = read_slice(file, columns)
        parts.append(seeds.filter((pl.col("created_at") < cutoff).fill_null(True)))
        facts[name].ranked_on, facts[name].n_after_cutoff = day_of(file), seeds.height - parts[-1].height
    return pl.concat(parts), facts

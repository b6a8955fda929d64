"""Tells what an export would do with each seed, and why. The export itself goes by this."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from groundswell.config import Settings
from groundswell.config.remit import RemitSettings
from groundswell.curation.exports.gathering import with_since
from groundswell.curation.exports.history import SEED, handed_over, with_crawl_marks
from groundswell.curation.exports.matrix import read_facts
from groundswell.curation.exports.nights import cutoff_of
from groundswell.curation.exports.selection import select
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.review.merges import pooled_decisions, pooled_seeds
from groundswell.curation.review.verdicts import Redirects
from groundswell.lake import Lake
from groundswell.paths import LakePath
from groundswell.stages.collections.changes import Curated, read_curated, wholes_of
from groundswell.stages.collections.remit import collection_facts, seeds_outside

WHY_NOT = {
    "over_budget": "Better seeds have used up the budget of its collection or its site.",
    "closed": "Its collection is closed, and an earlier night handed it over.",
    "gone": "It is no longer a candidate.",
    "held": "It is a personal post, which waits for a decision.",
    "rejected": "A curator rejected it.",
    "blocked": "A curator blocked it.",
    "dismissed": "A curator dismissed its collection.",
    "merged": "Its collection was merged into another.",
}


@dataclass(frozen=True)
class Outlook:
    """All that a night's choice depends on, besides the seeds and the decisions on them."""

    settings: Settings
    night: date
    handed: pl.DataFrame
    collections: pl.DataFrame
    curated: Mapping[str, Curated]
    remit_facts: pl.DataFrame

    @property
    def wholes(self) -> dict[str, str]:
        return wholes_of(self.curated)

    def parts_of(self, name: str) -> list[str]:
        """The collections whose seeds `name` lists or retracts, itself first."""
        return [name, *sorted(part for part, own in self.curated.items() if own.part_of == name)]

    @property
    def closed(self) -> list[str]:
        """A collection is open for as long as any part of it is."""
        is_over = (pl.col("end") <= cutoff_of(self.night, self.settings.export)).fill_null(False)
        names = self.collections.group_by(pl.col("collection").replace(self.wholes)).agg(is_over.all())
        return names.filter("end")["collection"].to_list()

    def with_remit(self, seeds: pl.DataFrame) -> pl.DataFrame:
        """Adds `outside_remit` if there is a remit. A caller that forecasts often can do this once."""
        if not self.settings.remit.is_set or "outside_remit" in seeds:
            return seeds
        return seeds.with_columns(seeds_outside(seeds, self.remit_facts, self.settings.remit))


def outlook_of(lake: Lake, settings: Settings, night: date, collections: pl.DataFrame) -> Outlook:
    matrices = ExportStore(lake).matrices()
    handed = with_since(collections, handed_over(matrices, night))
    handed = with_crawl_marks(lake, handed, settings.archives.max_retries)
    facts = collection_facts(collections if settings.remit.is_set else collections.clear(), settings.remit)
    handed = _judged_again(handed, matrices, collections, facts, settings.remit)
    return Outlook(settings, night, handed, collections, dict(read_curated(lake)), facts)


def _judged_again(
    handed: pl.DataFrame,
    matrices: Mapping[date, LakePath],
    collections: pl.DataFrame,
    facts: pl.DataFrame,
    remit: RemitSettings,
) -> pl.DataFrame:
    """Adds `outside_remit`, for the seeds that are no longer candidates.

    A matrix keeps less of a seed than a ranking has. So a reason counts only if the remit of its night gave another.
    """
    unjudged = handed.with_columns(outside_remit=pl.lit(None, pl.String))
    if not remit.is_set or handed.is_empty():
        return unjudged
    night = pl.col("last_listed_on").dt.date()
    nights = handed.select(night.drop_nulls().unique()).to_series()
    remits = {
        own: RemitSettings(**read_facts(matrices[own]).settings.get("remit", {})).model_dump_json() for own in nights
    }
    saved = night.replace_strict(remits, default=RemitSettings().model_dump_json(), return_dtype=pl.String)
    parts = []
    for (text,), rows in unjudged.group_by(saved):
        if (then := RemitSettings.model_validate_json(text)) == remit:
            parts.append(rows)
            continue
        now = seeds_outside(rows, facts, remit)
        before = seeds_outside(rows, collection_facts(collections, then), then) if then.is_set else None
        parts.append(rows.with_columns(outside_remit=pl.when(now.ne_missing(before)).then(now)))
    return pl.concat(parts)


def forecast(
    seeds: pl.DataFrame, decisions: pl.DataFrame, leads: Redirects, outlook: Outlook, collection: str | None = None
) -> pl.DataFrame:
    """Adds `status`, `change` and, unless a seed is listed, `why_not`. Other columns are passed on. It reads nothing.

    There are also rows for pins that no seed stands for, and for seeds that were handed over and have gone.
    Budgets need whole rankings: for one `collection`, give the seeds of all of `outlook.parts_of(collection)`.
    """
    wholes, handed = outlook.wholes, outlook.handed
    if collection is not None:
        handed = handed.filter(collection=collection)
    seeds = outlook.with_remit(seeds)
    if wholes:
        seeds, decisions = _merged(seeds, wholes), pooled_decisions(decisions, wholes)
    dismissed = [name for name, own in outlook.curated.items() if own.dismissed_at]
    rows = select(seeds, decisions, leads, handed, outlook.closed, outlook.settings.export, dismissed, list(wholes))
    rows = rows.drop("found_in", strict=False)
    if dismissed_parts := {name: whole for name in dismissed if (whole := outlook.curated[name].part_of)}:
        rows = _with_parts_retracted(rows, dismissed_parts)
    rows = rows if collection is None else rows.filter(collection=collection)
    why_not = pl.when(status="outside_remit").then("outside_remit")
    return rows.with_columns(why_not=why_not.otherwise(pl.col("status").replace_strict(WHY_NOT, default=None)))


def _with_parts_retracted(rows: pl.DataFrame, dismissed_parts: Mapping[str, str]) -> pl.DataFrame:
    """Their seeds were handed over as the whole's, from which they would merely seem to have gone."""
    theirs = rows.filter(pl.col("collection").is_in(list(dismissed_parts)))
    keys = theirs.select(pl.struct(pl.col("collection").replace(dismissed_parts), "url")).to_series()
    is_theirs = (pl.col("status") == "gone") & pl.struct(SEED).is_in(keys.implode())
    return rows.with_columns(
        status=pl.when(is_theirs).then(pl.lit("dismissed")).otherwise("status"),
        change=pl.when(is_theirs).then(pl.lit("retracted")).otherwise("change"),
    )


def _merged(seeds: pl.DataFrame, wholes: Mapping[str, str]) -> pl.DataFrame:
    """The parts' seeds are ranked together by score. A page that several have keeps its best."""
    inside_first = [pl.col(name).is_not_null() for name in seeds.columns if name == "outside_remit"]
    is_touched = pl.col("collection").is_in([*wholes, *wholes.values()])
    joined = seeds.filter(is_touched).sort(*inside_first, -pl.col("score"), "rank", "collection")
    joined = pooled_seeds(joined, wholes).unique(SEED, keep="first", maintain_order=True)
    joined = joined.with_columns(rank=pl.int_range(1, pl.len() + 1).over("collection"))
    return pl.concat([seeds.filter(~is_touched), joined], how="diagonal")

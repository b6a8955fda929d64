"""Ranks and studies a list of links, with no lake and no network."""

import logging
from collections.abc import Mapping

import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError
from groundswell.stages.seeds.link_lists import Links, Report, read_links
from groundswell.stages.seeds.method import Subject, rank_candidates
from groundswell.stages.seeds.method.study import study
from groundswell.text.places import geocode
from groundswell.text.queries.query import checked_query
from groundswell.times import Period, TimeLike

log = logging.getLogger(__name__)


def subject_of(query: str, *, since: TimeLike = None, near: str | None = None, reference_text: str = "") -> Subject:
    """`near` is a place's name, or its latitude and longitude."""
    if query.strip() or not any(map(str.isalnum, reference_text)):
        query = checked_query(query)
    epicentre = None
    if near:
        epicentre = geocode(pl.Series([near])).row(0)[:2]
        if None in epicentre:
            raise InputError(
                f"'{near}' does not name one place. Add its state or country, or write it as 43.01,-83.69."
            )
    return Subject(query, Period.of(since).start, epicentre, reference_text)


def rank_links(
    links: Links,
    subject: Subject | str,
    settings: Settings | None = None,
    *,
    mapping: Mapping[str, str] | None = None,
    report: Report = log.warning,
) -> pl.DataFrame:
    """The columns of `seeds` without `collection` and `date`, best first. `report` is told of unusable input."""
    settings = settings or Settings()
    candidates = read_links(links, settings, mapping or {}, report)
    subject = subject_of(subject) if isinstance(subject, str) else subject
    seeds = rank_candidates(candidates, subject, settings.seeds).drop("collection", "date")
    unknown = [name for name in settings.seeds.chosen if not seeds[f"qp_{name}"].count()]
    if settings.seeds.uses_norm and unknown and seeds.height:
        advice = " Nearness needs --near PLACE." if "nearness" in str(unknown) and not subject.epicentre else ""
        if len(unknown) == len(settings.seeds.chosen):
            raise InputError(f"There is nothing to rank by: no link has a known {' or '.join(unknown)}.{advice}")
        report(f"Unknown for every link, so counted as 0: {', '.join(unknown)}.{advice}")
    if "relevant" in candidates:
        seeds = seeds.join(candidates.select("url", "relevant"), on="url", how="left", maintain_order="left")
    return seeds


def study_links(
    seeds: pl.DataFrame,
    reference: Links,
    settings: Settings | None = None,
    *,
    top: int = 10,
    report: Report = log.warning,
) -> pl.DataFrame:
    """The combination study of what `rank_links` returned, against reference seeds."""
    if top < 1:
        raise InputError("The study needs at least one top seed.")
    theirs = read_links(reference, settings or Settings(), {}, report)["url"]
    if theirs.is_empty():
        raise InputError("The reference has no usable link.")
    return study(seeds, theirs, top)

"""What `refind` does: one measure of the results in files, or of those that the lake has saved."""

import logging
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError, SettingsError, suggestion
from groundswell.lake.query.tables import open_for_reading, read_shown
from groundswell.stages.refind.method import chances, turnover
from groundswell.stages.refind.method.sightings import sightings
from groundswell.stages.refind.result_files import read_results
from groundswell.stages.seeds.link_lists import Report
from groundswell.times import ALL_TIME, Period

log = logging.getLogger(__name__)


def refind(
    files: Sequence[str | PathLike[str]],
    settings: Settings,
    measure: str = "rates",
    *,
    by_page: bool = False,
    as_published: bool = False,
    collection: str | None = None,
    period: Period = ALL_TIME,
    mapping: Mapping[str, str] | None = None,
    report: Report = log.warning,
) -> pl.DataFrame:
    """With no files, of the lake's `search_results`."""
    max_days = settings.refind.max_days
    measures: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
        "rates": lambda seen: turnover.rates(seen, by_page=by_page),
        "chance": lambda seen: chances.chances(seen, max_days, by_page=by_page, as_published=as_published),
        "fit": lambda seen: chances.decay_fits(seen, max_days, as_published=as_published),
        "transitions": chances.lifetime_transitions if as_published else chances.transitions,
        "overlap": turnover.overlaps,
    }
    if measure not in measures:
        raise SettingsError(f"There is no measure '{measure}'. {suggestion(measure, measures)}")
    if by_page and measure not in ("rates", "chance"):
        raise SettingsError("--by-page goes with the measures rates and chance.")
    if files and collection:
        raise SettingsError("--collection chooses among the lake's saved results, so it takes no file.")
    if files:
        results = read_results(map(Path, files), settings, mapping or {}, report)
        results = results.filter(period.holds(pl.col("date").cast(pl.Datetime("us", "UTC"))))
    else:
        results = pl.concat(read_shown(open_for_reading(settings), "search_results", period, collection))
    if results.is_empty():
        advice = "" if files else " `groundswell refind --save` saves today's."
        raise InputError(f"There are no search results{' in that range' * (period != ALL_TIME)}.{advice}")
    if (by_page or measure == "transitions") and not results["page"].count():
        raise InputError("The results have no column called page or rank. Name one with --map page=COLUMN.")
    if results["date"].n_unique() == 1:
        report("The results are all of one day, and turnover needs two.")
    return measures[measure](sightings(results))

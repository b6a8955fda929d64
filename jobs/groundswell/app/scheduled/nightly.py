"""What the nightly DAG's tasks do. A cut-off is the end of the run's data interval, if it has one."""

import logging
from contextlib import suppress
from datetime import date, datetime

from groundswell.app.scheduled import running
from groundswell.config import Settings, load_settings
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import LocalEngine
from groundswell.stages import pipeline
from groundswell.stages.registry import known_names, stage
from groundswell.times import ALL_TIME, Period

log = logging.getLogger(__name__)


def rank_seeds(cutoff: datetime | None) -> str | None:
    """Also does whatever the stages before it have pending, so a missed hour does not thin out the night.

    A night has one Spark session. If this task does not need it, it returns the first later stage that does.
    """
    request = pipeline.Request(load_settings(), Period.of(None, cutoff), ["seeds"])
    open_for_reading(request.settings)
    stream = request.stream()
    names = request.stages(stream)
    if repairs := running.repair(stream, names):
        log.info("%s", "\n".join(repairs))
    is_spark_free = not repairs and stream.settings.schedule.engine != "local"
    for name in names:
        period = ALL_TIME if name == "seeds" else request.period_of(name, stream)
        engine = running.engine_for_pending(name, stream, period)
        log.info("%s", stage(name).advance(stream, period, engine))
        is_spark_free &= engine.is_local
    for later in known_names() if is_spark_free else ():
        # A broken stage must fail its own task, and not the export.
        with suppress(Exception):
            if later not in names and not running.engine_for_pending(later, stream, ALL_TIME).is_local:
                return later
    return None


def look_up_seeds(cutoff: datetime | None) -> str:
    from groundswell.curation.archives.lookups import look_up

    settings = load_settings()
    return look_up(settings, _night(cutoff, settings)).describe()


def recheck_seeds() -> str:
    from groundswell.curation.archives.rechecks import recheck

    return recheck(load_settings()).describe()


def export_night(cutoff: datetime | None) -> dict[str, object]:
    from groundswell.curation.exports import export

    settings = load_settings()
    made = export(settings, _night(cutoff, settings))
    return {"night": str(made.night), "folder": str(made.folder), **made.manifest["counts"]}


def advance(name: str, on_spark: str | None) -> str:
    """For the stages after the export, which must neither hold it up nor fail it. `on_spark` is from `rank_seeds`."""
    stream = Stream.open(settings := load_settings())
    if name == on_spark:
        return running.advance(name, stream, ALL_TIME)
    return pipeline.advance(name, stream, ALL_TIME, LocalEngine(settings.engine.workers))


def _night(cutoff: datetime | None, settings: Settings) -> date | None:
    """The nearest, since Airflow may place a time that daylight saving skips or repeats an hour off."""
    from groundswell.curation.exports.nights import nearest_night

    return nearest_night(cutoff, settings.export) if cutoff else None

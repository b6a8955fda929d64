"""What the nightly DAG's tasks do. A cut-off is the end of the run's data interval, if it has one."""

from datetime import date, datetime

from groundswell.config import Settings, load_settings
from groundswell.curation.archives.lookups import look_up
from groundswell.curation.archives.rechecks import recheck
from groundswell.curation.exports import export
from groundswell.curation.exports.nights import nearest_night
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages import pipeline
from groundswell.stages.registry import stage, stage_names
from groundswell.times import Period


def rank_seeds(cutoff: datetime | None) -> list[str]:
    """Also does whatever the stages before it have pending, so a missed hour does not thin out the night.

    They share a task because each task starts a Spark session of its own.
    """
    settings = load_settings()
    messages: list[str] = []
    request = pipeline.Request(settings, Period.of(None, cutoff), stage("seeds").needs)
    pipeline.run(request, engine_name=settings.schedule.engine, say=messages.append)
    return [*messages, _advance("seeds")]


def look_up_seeds(cutoff: datetime | None) -> str:
    settings = load_settings()
    return look_up(settings, _night(cutoff, settings)).describe()


def recheck_seeds() -> str:
    return recheck(load_settings()).describe()


def export_night(cutoff: datetime | None) -> dict[str, object]:
    settings = load_settings()
    made = export(settings, _night(cutoff, settings))
    return {"night": str(made.night), "folder": str(made.folder), **made.manifest["counts"]}


def run_later_stages() -> list[str]:
    """Every stage that the export does not wait for: profiles, and those of users' packages."""
    earlier = stage_names(["seeds"])
    return [_advance(name) for name in stage_names() if name not in earlier]


def _advance(name: str) -> str:
    settings = load_settings()
    return stage(name).advance(Stream.open(settings), Period(), open_engine(settings.schedule.engine, settings))


def _night(cutoff: datetime | None, settings: Settings) -> date | None:
    """The nearest, since Airflow may place a time that daylight saving skips or repeats an hour off."""
    return nearest_night(cutoff, settings.export) if cutoff else None

"""What the voices DAG's task does."""

import logging

from groundswell.app.scheduled.running import engine_for_pending
from groundswell.config import load_settings
from groundswell.crawl.tracking.flow import follow_voices, has_work
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import LocalEngine
from groundswell.sources.base import SourceError
from groundswell.stages.pipeline import advance
from groundswell.times import ALL_TIME

log = logging.getLogger(__name__)


def follow_authors() -> str:
    """If a service fails, what the others gave is still scored before the task fails."""
    settings = load_settings()
    if has_work(settings):
        # A few minutes' posts are quicker to take in than a Spark session is to start.
        log.info(advance("collections", Stream.as_pinned(settings), ALL_TIME, LocalEngine(settings.engine.workers)))
    voices = follow_voices(settings, lambda stream: engine_for_pending("voices", stream, ALL_TIME))
    if voices.errors:
        raise SourceError(voices.describe())
    return voices.describe()

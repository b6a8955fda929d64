"""What the maintenance DAG's task does."""

import logging

from groundswell.config import load_settings
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.ops.maintenance import maintain

log = logging.getLogger(__name__)


def maintain_lake() -> list[dict[str, object]]:
    """Covers every stream. If a step fails, the others are still done before the task fails."""
    settings = load_settings()
    if not Lake.exists(settings):
        return []
    tally = maintain(settings, engine_name=settings.schedule.engine)
    for remark in tally.remarks:
        log.info("%s", remark)
    if tally.errors:
        raise LakeError("\n".join(tally.errors))
    return tally.summary().to_dicts()

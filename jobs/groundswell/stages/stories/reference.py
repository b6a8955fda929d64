"""Finds the documents that give `okapi` its idf."""

import sys
from contextlib import closing

from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.sequential import Plan
from groundswell.stages.stories.method.reference import Reference
from groundswell.stages.stories.method.terms import Terms
from groundswell.stages.stories.plan import REFERENCE_POSTS, reference_steps
from groundswell.stages.stories.tasks import prepare


def load_reference(plan: Plan, engine: Engine, folder: LakePath) -> Reference:
    settings, okapi = plan.stream.settings, plan.stream.settings.stories.okapi
    timeline, steps, limit = plan.timeline, reference_steps(plan.timeline), REFERENCE_POSTS
    if okapi.reference:
        from groundswell.ingest import ingest

        # Through a lake of its own, so that the file may be in any format that posts may.
        apart = settings.model_copy(update={"lake": settings.lake.model_copy(update={"path": folder / "reference"})})
        ingest(okapi.reference.expanduser(), apart, engine=engine)
        timeline = Timeline.of(Lake.open(apart), timeline.grid)
        steps, limit = timeline.steps, sys.maxsize
        if not len(steps):
            raise InputError(f"stories.okapi.reference, {okapi.reference}, has no documents.")
    parts = []
    with closing(prepare(timeline, steps, settings.stories, engine, folder)) as waves:
        for wave in waves:
            parts.append(wave.terms.part(0, limit))
            if (limit := limit - wave.posts.height) <= 0:
                break
    return Reference.of(Terms.concat(parts), settings.stories.okapi_terms)

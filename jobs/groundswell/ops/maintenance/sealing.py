"""Saves what the stages need to go on from a seal, once the posts before it are gone."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

import polars as pl

from groundswell.lake.files import replacing
from groundswell.lake.ledger import Ledger
from groundswell.lake.manifests import Manifest, amending, checksum_of
from groundswell.lake.seal import Seal, read_seal, seal_folder, write_seal
from groundswell.lake.streams import Stream
from groundswell.ops.maintenance.locks import between_stages
from groundswell.runtime.engines import Engine
from groundswell.stages.collections.openings import following_events
from groundswell.stages.collections.plan import Plan, plan_collections
from groundswell.stages.events import checkpoints as event_checkpoints
from groundswell.stages.events.plan import plan_events
from groundswell.stages.stories.plan import plan_stories, restore_checkpoint
from groundswell.times import ALL_TIME, Grid


def seal(stream: Stream, before: datetime, engine: Engine) -> None:
    """Publishes nothing. The seal itself is written last, so a kill leaves the earlier one in force."""
    lake, window = stream.lake, Grid.of(stream.settings.topics).first_from(before)
    with between_stages(lake):
        earlier, fresh, states = read_seal(lake), Seal(before=before), {}
        if Ledger(lake, "stories").read().height:
            fresh.stories_basis, states["stories"] = _stories_at(stream, window, earlier, engine)
        if Ledger(lake, "events").read().height:
            fresh.has_events, states["events"] = True, _events_at(stream, window, earlier, engine)
        plan, day = _collections(stream), before.date()
        fresh.post_days = _before(day, plan.post_versions)
        for collection in plan.collections:
            made = collection.made.model_dump()
            fresh.collections[collection.name] = {part: _before(day, made[part]) for part in made}
        files = {stage: fresh.state_file(lake, stage) for stage in states}
        with amending(lake, old := set(seal_folder(lake).glob("????-??-??.*"))):
            for stage, path in files.items():
                with replacing(path) as draft:
                    draft.write_bytes(states[stage])
            write_seal(lake, fresh)
            for path in old - set(files.values()):
                path.unlink()
        for stage, path in files.items():
            manifest = Manifest(lake, stage)
            manifest.update({path: manifest.entry(path, checksum_of(path))})


def unmade_days(stream: Stream) -> list[date]:
    """The days whose members some collection has yet to find."""
    return [day for each in _collections(stream).collections for day in each.days if day not in each.made.days]


def _before(day: date, by_day: dict[date, Any]) -> dict[date, Any]:
    return {each: value for each, value in by_day.items() if each < day}


def _collections(stream: Stream) -> Plan:
    return plan_collections(stream, following_events(stream, saves=False), ALL_TIME)


def _stories_at(stream: Stream, window: int, earlier: Seal | None, engine: Engine) -> tuple[str, bytes]:
    # Numba is slow to import, and most runs seal nothing.
    from groundswell.stages.stories.checkpoints import State
    from groundswell.stages.stories.compute import compute

    plan = plan_stories(stream, ALL_TIME)
    if earlier and earlier.stories_basis:
        restore_checkpoint(stream, earlier, plan.basis)
    start = plan.checkpoints.latest(window)
    windows = plan.windows.filter(pl.col("window") < window, pl.col("n_posts") > 0)
    with stream.lake.staging(is_local=engine.is_local) as folder:
        if windows.height and (start is None or windows["window"][-1] >= start):
            drafts = compute(replace(plan, last=window - 1), window, engine, folder).new_checkpoints
            return plan.basis, drafts[max(drafts)].read_bytes()
        if start is not None:
            return plan.basis, plan.checkpoints.file(start).read_bytes()
        return plan.basis, State.fresh(stream.settings.stories).packed()


def _events_at(stream: Stream, window: int, earlier: Seal | None, engine: Engine) -> bytes:
    from groundswell.stages.events.replay import state_before

    checkpoints = event_checkpoints.checkpoints_of(stream.lake)
    if earlier and earlier.has_events:
        sealed_at = Grid.of(stream.settings.topics).first_from(earlier.before)
        checkpoints.restore(sealed_at, earlier.state_file(stream.lake, "events"))
    return state_before(plan_events(stream), window, engine)

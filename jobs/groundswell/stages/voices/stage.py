"""Ranks each changed collection's authors on an engine, gates the rankings, and puts them in place."""

from functools import partial
from pathlib import Path

import polars as pl

from groundswell.lake.gates import Evidence, evidence, warm_up
from groundswell.lake.results import day_start, write_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import DAY, DailyTable, digest, ranked, work_on
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.voices.method.ranking import rank_voices
from groundswell.stages.voices.plan import CHANGES, Slice, Task, plan_voices
from groundswell.times import Period

STAGE = "voices"


def pending(stream: Stream, period: Period) -> list[Work]:
    plan = plan_voices(stream, period)
    reasons = [(each.target, each.reason) for task in plan.tasks for each in task.slices]
    return work_on([*reasons, *((path, "day dropped") for path in plan.gone)])


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    lake = stream.lake
    with lake.lease(STAGE):
        plan = plan_voices(stream, period)
        table = DailyTable(lake, STAGE, stream.settings.voices, _totals)
        if not plan.tasks and not plan.gone:
            table.settle()
            return "Voices: nothing to rank."
        warm_up()
        with lake.staging(is_local=engine.is_local) as folder:
            found = engine.map(partial(rank_collection, folder), plan.tasks, "Ranking voices")
            drafts = {each.target: _draft(folder, each) for task in plan.tasks for each in task.slices}
            proofs = [proof for days in found for proof in days]
            table.publish(drafts, proofs, plan.gone, folder.name)
    if not plan.tasks:
        return "Voices: removed the rankings of days that are gone."
    newest = {target.stem: proof.n_rows for target, proof in zip(drafts, proofs, strict=True)}
    return f"Voices: {ranked(newest, 'author')}"


def rank_collection(folder: Path, task: Task) -> list[Evidence]:
    """A day without authors gets an empty file, so that no older day stands for it."""
    ends, proofs = [day_start(each.target) + DAY for each in task.slices], []
    rankings = rank_voices(task.inputs.crowd(task.settings.method), task.settings, ends)
    for each, ranking in zip(task.slices, rankings, strict=True):
        voices = ranking.with_columns(collection=pl.lit(each.target.stem), date=pl.lit(day_start(each.target)))
        write_slice(voices, _draft(folder, each), each.stamp)
        proofs.append(evidence(STAGE, voices))
    return proofs


def _draft(folder: Path, each: Slice) -> Path:
    return folder / f"{day_start(each.target):%Y%m%d}-{each.target.name}"


def _totals(files: list[Path]) -> dict[str, int]:
    stamps = "".join(stamp.get(name, "") for stamp in map(pl.read_parquet_metadata, files) for name in CHANGES)
    n_posts = pl.scan_parquet(files, glob=False).select(pl.sum("n_posts")).collect().item() if files else 0
    return {"n_posts": n_posts, "input_version": int(digest(stamps.encode()), 16)}

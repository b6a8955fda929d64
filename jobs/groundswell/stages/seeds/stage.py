"""Ranks each collection's changed days on an engine, gates the seeds, and puts them in place."""

from pathlib import Path

import polars as pl

from groundswell.lake.gates import Evidence, evidence, warm_up
from groundswell.lake.results import write_slice
from groundswell.lake.streams import Stream
from groundswell.runtime.daily import DailyTable, digest, map_by_collection, ranked, work_on
from groundswell.runtime.engines import Engine
from groundswell.runtime.work import Work
from groundswell.stages.seeds.method import rank_candidates
from groundswell.stages.seeds.method.reasons import EXCLUDED
from groundswell.stages.seeds.slices import Slice, orphans, slices_of
from groundswell.times import Period

STAGE = "seeds"


def pending(stream: Stream, period: Period) -> list[Work]:
    reasons = [(each.source, each.why_pending()) for each in slices_of(stream, period)]
    return work_on([*reasons, *((path, "candidates removed") for path in orphans(stream))])


def advance(stream: Stream, period: Period, engine: Engine) -> str:
    lake = stream.lake
    with lake.lease(STAGE):
        slices, gone = [each for each in slices_of(stream, period) if each.why_pending()], orphans(stream)
        table = DailyTable(lake, STAGE, stream.settings.seeds, _totals)
        if not slices and not gone:
            table.settle()
            return "Seeds: nothing to rank."
        warm_up()
        with lake.staging(is_local=engine.is_local) as folder:
            tasks = [(each, folder / f"{number}.parquet") for number, each in enumerate(slices)]
            found = map_by_collection(engine, rank_slice, tasks, [each.source.stem for each in slices], "Ranking seeds")
            drafts = {each.target: draft for each, draft in tasks}
            table.publish(drafts, found, gone, folder.name)
    if not slices:
        return "Seeds: removed the rankings whose candidates are gone."
    newest = {each.source.stem: part.n_rows for each, part in zip(slices, found, strict=True)}
    return f"Seeds: {ranked(newest, 'seed')}"


def rank_slice(task: tuple[Slice, Path]) -> Evidence:
    """A day whose links were all rejected gets an empty file, so that no older day stands for it."""
    each, staged = task
    candidates, stamp = each.read()
    seeds = rank_candidates(each.voices.with_prominence(candidates), each.subject, each.settings)
    # A search is not told of the exclusions, and no member speaks for what only it found.
    is_unwanted = pl.col("reasons").list.contains(EXCLUDED) & pl.col("n_posts").eq_missing(0)
    seeds = seeds.filter(~is_unwanted).with_columns(rank=pl.int_range(1, pl.len() + 1))
    write_slice(seeds, staged, stamp)
    return evidence("seeds", seeds)


def _totals(files: list[Path]) -> dict[str, int]:
    sources = "".join(pl.read_parquet_metadata(path).get("candidates", "") for path in files)
    n_seeds = pl.scan_parquet(files, glob=False).select(pl.len()).collect().item() if files else 0
    return {"n_seeds": n_seeds, "input_version": int(digest(sources.encode()), 16)}

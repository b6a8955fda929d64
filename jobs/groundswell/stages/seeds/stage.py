"""Ranks each day's candidates of each collection."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl

from groundswell.hashing import digest
from groundswell.lake.contracts import contract
from groundswell.lake.files import copy, discard, scan_parquet
from groundswell.lake.gates import Evidence, evidence_of_large
from groundswell.lake.layout import day_of
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, write_draft
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime import fingerprints
from groundswell.runtime.batches import n_rows_in, read_in_parts
from groundswell.runtime.engines import Engine
from groundswell.runtime.partitions import Drafted, Output, Partition, PartitionedStage, draft_file
from groundswell.runtime.records import Key
from groundswell.runtime.spilling import scan_spilled, spill, spilled
from groundswell.spooling import packed
from groundswell.stages.seeds.method import Subject
from groundswell.stages.seeds.method import lists as sharding
from groundswell.stages.seeds.method.lists import LIST, Holder, Lists
from groundswell.stages.seeds.method.plugins import added_ranker
from groundswell.stages.seeds.method.ranking import completed, rank, seeds_of
from groundswell.stages.seeds.prominence import Voices, add_prominence
from groundswell.text.counts import counted

FEWEST_BATCH_ROWS, BATCH_ROWS = 5_000, 50_000
READ = [name for name in contract("candidates").columns if name != "date"]


@dataclass(frozen=True)
class Day(Partition):
    subject: Subject
    voices: Voices


@dataclass(frozen=True)
class Spills(Holder):
    """By name, since every task is sent thousands of them and paths are slow to unpickle."""

    folder: LakePath

    def hold(self, value: object) -> str:
        return spill(value, self.folder, is_packed=True).name

    def load(self, held: str, columns: list[str] | None = None) -> Any:
        return scan_spilled(self.folder / held).select(columns).collect() if columns else spilled(self.folder / held)


class Seeds(PartitionedStage[Day]):
    name, needs, tables = "seeds", ("collections", "voices"), ("seeds",)
    reads_posts, revision = False, 3

    def settings(self, stream: Stream) -> str:
        ranker = added_ranker(stream.settings.seeds)
        return stream.settings.seeds.model_dump_json() + (f" {ranker.revision}" if ranker else "")

    def partitions(self, stream: Stream) -> Iterator[Day]:
        lake = stream.lake
        lists, voices = (fingerprints.of_files(lake, table) for table in ("candidates", "voices"))
        rankings, members = (ResultTable(lake, table).by_name() for table in ("voices", "collection_posts"))
        subjects = _subjects(stream) if lists else {}
        for path, candidates in lists.items():
            own = Voices.of(day_of(path), rankings[path.stem], members[path.stem])
            subject, ranking = subjects.get(path.stem, Subject()), voices.get(own.ranking, "") if own.ranking else ""
            inputs = {"candidates": candidates, "voices": ranking, "collection": digest(subject)}
            yield Day(day_of(path), path.stem, inputs, subject, own)

    def drafts(self, stream: Stream, stale: Sequence[Day], engine: Engine, folder: LakePath) -> dict[Key, Drafted]:
        """Small lists share a task, and a large one takes many."""
        sizes, drafted = {each.key: n_rows_in(_candidates(stream, each)) for each in stale}, {}
        # The days of a collection share most of their words and members.
        by_name = sorted(stale, key=lambda each: each.name)
        small = [each for each in by_name if sizes[each.key] <= sharding.SHARD_ROWS]
        for each in by_name:
            if sizes[each.key] > sharding.SHARD_ROWS:
                drafted[each.key] = self._draft_large(stream, each, engine, folder)
        share = max(FEWEST_BATCH_ROWS, sum(sizes[each.key] for each in small) * 1.1 / engine.slots)
        batches = packed(small, lambda each: sizes[each.key], min(int(share), BATCH_ROWS, sharding.SHARD_ROWS))
        return drafted | self.draft_batches(stream, list(batches), engine, folder)

    def outputs(self, stream: Stream, batch: Sequence[Day]) -> Iterator[Output]:
        parts = read_in_parts([_candidates(stream, each) for each in batch], READ)
        rows = pl.concat([contract("candidates").empty()[READ].with_columns(file=pl.lit(0, pl.Int32)), *parts])
        rows = rows.rename({"file": LIST})
        rows = rows.with_columns(date=pl.Series([each.day for each in batch]).gather(rows[LIST]))
        lists = Lists([each.subject for each in batch], [partial(completed, rows)])
        _rank(stream, batch, lists)
        seeds = (
            seeds_of(lists.shards[0]) if lists.shards else contract("seeds").empty().with_columns(pl.lit(0).alias(LIST))
        )
        starts, seeds = np.searchsorted(seeds[LIST].to_numpy(), np.arange(len(batch) + 1)), seeds.drop(LIST)
        # Gathered, since a slice of a column of lists takes twice as long to write.
        return ({"seeds": seeds[np.arange(start, end)]} for start, end in pairwise(starts))

    def _draft_large(self, stream: Stream, each: Day, engine: Engine, folder: LakePath) -> Drafted:
        """Its file is in order of `url`, so each shard is a slice."""
        work, draft = folder / uuid4().hex, draft_file(folder, "seeds", *each.key)
        # The collections stage may swap the file between two tasks.
        copy(_candidates(stream, each), source := work / "candidates.parquet")

        def shard(start: int, size: int) -> pl.DataFrame:
            rows = scan_parquet([source]).slice(start, size)
            return completed(rows.collect().with_columns(pl.lit(0, pl.Int32).alias(LIST), date=each.day))

        size, holder = sharding.SHARD_ROWS, Spills(work)
        sources = [partial(shard, start, size) for start in range(0, n_rows_in(source), size)]
        lists = Lists([each.subject], sources, holder, partial(engine.map, label="Seeds"))
        _rank(stream, [each], lists)
        parts = lists.map(lambda own: work / holder.hold(seeds_of(own).drop(LIST)), lists.shards)

        def write(_: object) -> Evidence:
            seeds = scan_spilled(*parts) if parts else contract("seeds").empty().lazy()
            write_draft(seeds, draft)
            return evidence_of_large("seeds", seeds)

        [proof] = lists.map(write, [None])
        discard(work)
        return {"seeds": proof}, {"n_seeds": proof.n_rows}

    def counts(self, output: Output) -> dict[str, int]:
        return {"n_seeds": output["seeds"].height}

    def describe(self, n_rows: Mapping[str, int]) -> str:
        return f"ranked {counted(sum(n_rows.values()), 'seed')} in {counted(len(n_rows), 'collection')}."


def _rank(stream: Stream, batch: Sequence[Day], lists: Lists) -> None:
    add_prominence(lists, [each.voices for each in batch])
    # A search is not told of the exclusions, and no member speaks for what only it found.
    rank(lists, stream.settings.seeds, is_unwanted=pl.col("is_excluded") & pl.col("n_posts").eq_missing(0))


def _candidates(stream: Stream, partition: Day) -> LakePath:
    return ResultTable(stream.lake, "candidates").partition(*partition.key)


def _subjects(stream: Stream) -> dict[str, Subject]:
    return {
        row["collection"]: Subject(
            row["query"] or "",
            row["start"],
            None if row["latitude"] is None else (row["latitude"], row["longitude"]),
            row["reference_text"] or "",
        )
        for row in read_table(stream.lake, "collections").to_dicts()
    }


STAGE = Seeds()

"""Describes each day's seeds of each collection."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np
import polars as pl

from groundswell.hashing import digest
from groundswell.lake.cache import measured_once
from groundswell.lake.contents import version_of
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime import batches, fingerprints
from groundswell.runtime.batches import PackedPartition
from groundswell.runtime.partitions import Output, PartitionedStage
from groundswell.spooling import packed
from groundswell.stages.profiles.inputs import archive_states, digest_of_states, seeds_in_parts, with_whole_texts
from groundswell.stages.profiles.method.classes import by_post_class
from groundswell.stages.profiles.method.describing import describe_all
from groundswell.stages.profiles.method.links import Links
from groundswell.text.counts import counted


class Profiles(PartitionedStage[PackedPartition]):
    name, needs, tables = "profiles", ("seeds",), ("profiles", "profile_counts", "post_classes")
    revision, reads_posts = 2, False

    def settings(self, stream: Stream) -> str:
        return stream.settings.profiles.model_dump_json()

    def partitions(self, stream: Stream) -> Iterator[PackedPartition]:
        lake, files = stream.lake, defaultdict[str, list[LakePath]](list)
        rankings, lists = (fingerprints.of_files(lake, table) for table in ("seeds", "candidates"))
        for path in lists:
            files[path.stem].append(path)
        listed = {(path.parent.name, path.stem): fingerprint for path, fingerprint in lists.items()}
        numbers, states = batches.batch_numbers(files), cache(partial(archive_states, lake))
        # Later lookups do not outdate a past day.
        latest, version = {path.stem: path for path in rankings}, version_of(StoreTable(lake, "archive_lookups"))
        versions = {path: digest(rankings[path], version) for path in latest.values()}
        lookups = measured_once(lake, "seeds-lookups", versions, lambda path: digest_of_states(states(), path))
        for path, seeds in rankings.items():
            if candidates := listed.get((path.parent.name, path.stem)):
                inputs = {"seeds": digest(seeds, candidates)} | ({"lookups": lookups[path]} if path in lookups else {})
                yield PackedPartition(day_of(path), path.stem, inputs, numbers[path.stem])

    def outputs(self, stream: Stream, batch: Sequence[PackedPartition]) -> Iterator[Output]:
        lake, states = stream.lake, archive_states(stream.lake)
        lists = {each.key: [ResultTable(lake, "candidates").partition(*each.key)] for each in batch}
        for keys in packed(lists, lambda key: batches.n_bytes(lists[key]), batches.BATCH_BYTES):
            links = Links.of(seeds_in_parts(stream, keys, states))
            found = describe_all(links, len(keys), stream.settings.profiles.top_ngrams, partial(with_whole_texts, lake))
            labels, tables = pl.DataFrame(keys, ["date", "collection"], orient="row"), {}
            for table, rows in zip(self.tables, (found.summary, found.counts, by_post_class(links.rows)), strict=True):
                firsts = rows["profile"].to_numpy().searchsorted(np.arange(len(keys) + 1)).tolist()
                tables[table] = contract(table).conform(rows.hstack(labels[rows["profile"]])), firsts
            del links
            for number in range(len(keys)):
                yield {table: rows[firsts[number] : firsts[number + 1]] for table, (rows, firsts) in tables.items()}

    def describe(self, n_rows: Mapping[str, int]) -> str:
        return f"described {counted(len(n_rows), 'collection')}."


STAGE = Profiles()

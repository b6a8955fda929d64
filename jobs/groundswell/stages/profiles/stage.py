"""Describes each day's seeds of each collection."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from groundswell.hashing import digest
from groundswell.lake.contracts import contract
from groundswell.lake.layout import day_of
from groundswell.lake.results import ResultTable, read_slice
from groundswell.lake.streams import Stream
from groundswell.runtime import fingerprints
from groundswell.runtime.partitions import Output, Partition, PartitionedStage
from groundswell.stages.profiles.inputs import archive_states, seeds_with_pages
from groundswell.stages.profiles.method.classes import by_post_class
from groundswell.stages.profiles.method.describing import describe
from groundswell.text.counts import counted
from groundswell.times import midnight


class Profiles(PartitionedStage[Partition]):
    name, needs, tables = "profiles", ("seeds",), ("profiles", "profile_counts", "post_classes")
    reads_posts = False

    def settings(self, stream: Stream) -> str:
        return stream.settings.profiles.model_dump_json()

    def partitions(self, stream: Stream) -> Iterator[Partition]:
        lake = stream.lake
        rankings, lists = (fingerprints.of_files(lake, table) for table in ("seeds", "candidates"))
        latest, states = {path.stem: path for path in rankings}, archive_states(lake)
        for path, seeds in rankings.items():
            if not (candidates := lists.get(ResultTable(lake, "candidates").partition(day_of(path), path.stem))):
                continue
            inputs = {"seeds": digest(seeds, candidates)}
            # Later lookups do not outdate a past day.
            if latest[path.stem] == path:
                own = states.join(read_slice(path, ["url"]), on="url", how="semi") if states.height else states
                inputs["lookups"] = digest(own.sort("url").write_csv())
            yield Partition(day_of(path), path.stem, inputs)

    def outputs(self, stream: Stream, batch: Sequence[Partition]) -> Iterator[Output]:
        settings, states = stream.settings.profiles, archive_states(stream.lake)
        for each in batch:
            links = seeds_with_pages(stream, each.day, each.name, states)
            profile = describe(links, settings.top_ngrams)
            parts = (profile.summary, profile.counts, by_post_class(links, settings.relevant_above))
            key = {"collection": pl.lit(each.name), "date": pl.lit(midnight(each.day))}
            tables = zip(self.tables, parts, strict=True)
            yield {table: contract(table).conform(rows.with_columns(**key)) for table, rows in tables}

    def describe(self, n_rows: Mapping[str, int]) -> str:
        return f"described {counted(len(n_rows), 'collection')}."


STAGE = Profiles()

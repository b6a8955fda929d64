"""Ranks each collection's authors, as of each of its last days."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from groundswell.hashing import digest
from groundswell.lake.contents import version_of
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ASKED, Forgotten
from groundswell.lake.layout import day_of
from groundswell.lake.streams import Stream
from groundswell.runtime import fingerprints
from groundswell.runtime.batches import PART_ROWS, PackedPartition, batch_numbers, n_rows_in
from groundswell.runtime.partitions import Output, PartitionedStage, Plan
from groundswell.spooling import packed
from groundswell.stages.voices.inputs import Inputs, crowds_of, inputs_of, located_by_day
from groundswell.text.counts import counted


@dataclass(frozen=True)
class Day(PackedPartition):
    sources: Inputs


class Voices(PartitionedStage[Day]):
    name, needs, tables = "voices", ("collections",), ("voices",)
    revision, reads_posts = 3, False

    def settings(self, stream: Stream) -> str:
        return stream.settings.voices.model_dump_json()

    def partitions(self, stream: Stream) -> Iterator[Day]:
        members = fingerprints.of_files(stream.lake, "collection_posts")
        forgotten = digest(sorted(Forgotten.of(stream.lake).rows.filter(reason=ASKED)["source", "digest"].rows()))
        follows = digest(version_of(StoreTable(stream.posts_lake, "follows")))
        located, known = located_by_day(stream.posts_lake), inputs_of(stream)
        numbers = batch_numbers({name: own.member_files for name, own in known.items()})
        for name, own in known.items():
            row, days, posts = own.collection, [day_of(path) for path in own.member_files], ""
            common = {
                "forgotten authors": forgotten,
                "collection": digest(row["start"], row["area"], own.epicentre, row["state"]),
            }
            # With an area, its authors' coordinates count on any topic and from any day.
            places = [(day, located[day]) for day in (located if row["area"] else days) if day in located]
            for n_later, day, path in zip(reversed(range(len(days))), days, own.member_files, strict=True):
                posts = digest(posts, day, members.get(path))
                if n_later >= stream.settings.collections.history_days:
                    continue
                inputs = {"posts": posts, **common, "locations": digest([each for each in places if each[0] <= day])}
                # The graph grows by the hour, which is no reason to rank a closed collection again.
                if row["state"] == "open":
                    inputs["follows"] = follows
                yield Day(day, name, inputs, numbers[name], own)

    def n_rows_read(self, plan: Plan[Day]) -> float:
        return sum(map(n_rows_in, {path for each, _ in plan.stale for path in each.sources.member_files}))

    def outputs(self, stream: Stream, batch: Sequence[Day]) -> Iterator[Output]:
        """The collections and their days share one reading of the posts and of the follower graph."""
        from groundswell.stages.voices.method.ranking import rank_voices  # A plan need not wait for Numba.

        settings, sources = stream.settings.voices, {each.name: each.sources for each in batch}
        crowds = dict(zip(sources, crowds_of(stream.posts_lake, list(sources.values()), settings), strict=True))
        for keys in packed((each.key for each in batch), lambda key: len(crowds[key.name]), PART_ROWS):
            yield from ({"voices": rows} for rows in rank_voices(crowds, keys, settings))

    def counts(self, output: Output) -> dict[str, int]:
        return {"n_posts": int(output["voices"]["n_posts"].sum())}

    def describe(self, n_rows: Mapping[str, int]) -> str:
        n_authors = sum(n_rows.values())
        ranked = f"ranked {counted(n_authors, 'author')} in {counted(len(n_rows), 'collection')}."
        return ranked if n_authors else f"{ranked} Only posts that name their author count."


STAGE = Voices()

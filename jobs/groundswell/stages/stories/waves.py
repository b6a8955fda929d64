"""Cuts the posts into waves that follow one another in time, each small enough for one task.

A wave is a run of windows. A window that is too large for one is sorted in shards, and cut at a sample of its keys.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from uuid import uuid4

import numpy as np
import polars as pl

from groundswell.lake.files import replacing, scan_parquet
from groundswell.lake.post_range import PostRange
from groundswell.lake.timeline import Timeline
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.spooling import compacted
from groundswell.stages.topics.batches import split_into_runs
from groundswell.times import Ints

POSTS_PER_WAVE = 100_000
BYTES_PER_WAVE = 32 << 20
SAMPLES_PER_WAVE = 100
ORDER = ["created_at", "id", "source"]


@dataclass(frozen=True)
class Cut:
    """The posts of a large window whose keys come after the first `number` of `ends`, and not after the next."""

    shards: list[tuple[LakePath, int, int]]
    """Each sorted file, and the first and the number of the rows that may be such posts."""
    ends: pl.Series
    number: int


Wave = PostRange | Cut


def waves_of(timeline: Timeline, steps: Ints, fewest_share: float, engine: Engine, folder: LakePath) -> list[Wave]:
    """Of consecutive `steps`. To give each slot one, they shrink to `fewest_share` of their full size."""
    posts = timeline.posts_of(steps[0], steps[-1])
    most = min(POSTS_PER_WAVE, BYTES_PER_WAVE // posts.bytes_per_post() + 1)
    # A little over a slot's share, since runs of whole windows do not fill their waves.
    size = min(most, int(max(most * fewest_share, 1.1 * len(posts) / engine.slots)) + 1)
    runs = split_into_runs(np.arange(len(steps)), timeline.posts_in(steps), size)
    ranges = [timeline.posts_of(steps[first], steps[last]) for first, last in runs]
    shards, stride = [own.shards(size) if len(own) > size else [] for own in ranges], size // SAMPLES_PER_WAVE + 1
    tasks = [shard for own in shards for shard in own]
    done = iter(engine.map(partial(_sort, stride, folder), tasks, "Sorting stories") if tasks else [])
    return [
        wave
        for whole, own in zip(ranges, shards, strict=True)
        for wave in (_cuts(list(islice(done, len(own))), stride) if own else [whole])
    ]


def read_wave(wave: Wave) -> pl.DataFrame:
    """Each post's key, `text` and `language`, in `ORDER`."""
    if isinstance(wave, Cut):
        posts = pl.concat(scan_parquet([file]).slice(*rows) for file, *rows in wave.shards).collect()
        return posts.filter(pl.lit(wave.ends).search_sorted(pl.struct(ORDER)) == wave.number).sort(ORDER)
    posts = pl.DataFrame(wave.read([*ORDER, "title", "text", "tags", "language"]))
    return posts.select(*ORDER, "language", text=texts_of(posts)).sort(ORDER)


def texts_of(posts: pl.DataFrame) -> pl.Series:
    """Tags count only for a post with no text, since most name a section and not a story."""
    written = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    tags = pl.col("tags").cast(pl.List(pl.String)).list.join(" ")
    return posts.select(text=pl.when(written.str.contains(r"\S")).then(written).otherwise(tags).fill_null(""))["text"]


def _sort(stride: int, folder: LakePath, shard: PostRange) -> tuple[LakePath, pl.DataFrame]:
    """The sorted file, and the last key of each of its full row groups."""
    posts, file = read_wave(shard), folder / uuid4().hex
    with replacing(file, is_durable=False) as draft:
        posts.write_parquet(draft, compression="lz4", statistics=False, row_group_size=stride)
    return file, compacted(posts.select(ORDER).gather_every(stride, stride - 1))


def _cuts(shards: list[tuple[LakePath, pl.DataFrame]], stride: int) -> Iterator[Cut]:
    samples = pl.concat(keys.with_columns(shard=number) for number, (_, keys) in enumerate(shards)).sort(ORDER)
    parts = np.array_split(samples["shard"].to_numpy(), len(shards))
    ends = samples[ORDER][np.cumsum([len(part) for part in parts[:-1]]) - 1].to_struct()
    starts = np.zeros(len(shards), np.int64)
    for number, part in enumerate(parts):
        counts = np.bincount(part, minlength=len(shards))
        # The rows after a shard's last sample in the cut may belong to it too.
        rows = zip(shards, (starts * stride).tolist(), ((counts + 1) * stride).tolist(), strict=True)
        yield Cut([(file, start, length) for (file, _), start, length in rows], ends, number)
        starts += counts

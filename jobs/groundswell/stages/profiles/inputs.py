"""Reads what a collection's day is described from."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np
import polars as pl

from groundswell.hashing import digest
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.paths import LakePath
from groundswell.runtime.batches import read_in_parts
from groundswell.runtime.records import Key
from groundswell.stages.collections.links.candidates import PAGE_CHARACTERS
from groundswell.stages.profiles.method.classes import CLASSES
from groundswell.stages.profiles.method.links import with_pages
from groundswell.times import midnight

READ = [
    *("url", "page_text", "title", "text", "created_at", "published_at"),
    *("n_posts", "search_rank", "post_classes", "is_micro_collection"),
]
PAGES_COMPLETED_AT_ONCE = 10_000


def seeds_in_parts(stream: Stream, keys: Sequence[Key], states: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """For `Links.of` and `by_post_class`. `states` are the `archive_states`."""
    rankings, lists = (
        [ResultTable(stream.lake, table).partition(*key) for key in keys] for table in ("seeds", "candidates")
    )
    link, midnights = pl.col("url").hash(1) ^ pl.col("file").hash(2), pl.Series([midnight(key.day) for key in keys])
    is_relevant = pl.col("qp_relevance") > stream.settings.profiles.relevant_above
    # Sorted, since a join would hash all the seeds again for each part.
    seeds = pl.concat(part.select(link, is_relevant) for part in read_in_parts(rankings, ["url", "qp_relevance"]))
    hashes, relevant = seeds.sort("url").rechunk()
    for part in read_in_parts(lists, READ):
        own = part.select(link).to_series().to_numpy()
        first, last = (np.searchsorted(hashes.to_numpy(), own, side) for side in ("left", "right"))
        part = part.filter(last > first).with_columns(is_relevant=relevant.gather(first[last > first]))
        yield part.join(states, on="url", how="left", maintain_order="left").select(
            *("url", "page_text", "published_at", "is_archived"),
            profile="file",
            collected_at=pl.col("created_at").fill_null(midnights.gather(part["file"])),
            is_posted=pl.col("n_posts") > 0,
            is_relevant=pl.when(pl.any_horizontal(pl.col("page_text", "title", "text").is_not_null())).then(
                "is_relevant"
            ),
            **CLASSES,
        )


def digest_of_states(states: pl.DataFrame, ranking: LakePath) -> str:
    """Of those that are about the ranking's seeds."""
    if states.height:
        parts = read_in_parts([ranking], ["url"])
        states = pl.concat(states.join(part, on="url", how="semi") for part in parts).sort("url")
    return digest(states.write_csv())


def archive_states(lake: Lake) -> pl.DataFrame:
    """`url` and `is_archived`, where that is known."""
    known = StoreTable(lake, "archive_lookups").scan().filter(pl.col("state") != "unknown")
    return known.select("url", is_archived=pl.col("state") == "archived").collect()


def with_whole_texts(lake: Lake, pages: pl.DataFrame) -> pl.DataFrame:
    completed = map(partial(_completed, lake), pages.iter_slices(PAGES_COMPLETED_AT_ONCE))
    return reduce(with_pages, completed, pages.clear())


def _completed(lake: Lake, links: pl.DataFrame) -> pl.DataFrame:
    """A candidate keeps only the start of its page. The rest is in the first stored version that starts so."""
    cut = links.filter(pl.col("page_text").str.len_chars() >= PAGE_CHARACTERS).select("url", "page_text").unique()
    if cut.is_empty():
        return links
    wanted = cut["url"].implode()
    pages = StoreTable(lake, "pages").scan().filter(pl.col("url").is_in(wanted) | pl.col("final_url").is_in(wanted))
    whole = (
        pages.select("fetched_at", "text", url=pl.concat_list("url", "final_url"))
        .explode("url")
        .join(cut.lazy(), on="url")
        .filter(pl.col("text").str.starts_with(pl.col("page_text")))
        .group_by("url", "page_text")
        .agg(whole_text=pl.col("text").sort_by("fetched_at", "text").first())
    )
    links = links.join(whole.collect(), on=["url", "page_text"], how="left")
    return links.with_columns(page_text=pl.coalesce("whole_text", "page_text")).drop("whole_text")

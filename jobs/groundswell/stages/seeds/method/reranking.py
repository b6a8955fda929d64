"""Lets a language model put the best links in order. It reads far too slowly to judge them all."""

import numpy as np
import polars as pl

from groundswell.stages.seeds.method.lists import LIST, Lists, Shard
from groundswell.stages.seeds.method.topical import WEIGHTS, Weights, best_rows, reorder
from groundswell.text.models import answers
from groundswell.text.queries.query import Query
from groundswell.text.tags.arrays import Ints

HEAD = 50


def rerank(lists: Lists, model: str, weights: Weights = WEIGHTS) -> None:
    is_open = ~pl.col("is_copy") & ~pl.col("is_excluded") & (pl.col("stuffing") == 0) & pl.col("has_query")
    # What editors link to need not read like the query.
    head = best_rows(lists, "merit", is_open & (pl.col("n_linking_sites").fill_null(0) < 2), HEAD, _texts)
    head, odds = head.filter(pl.len().over(LIST) > 1), list[float]()
    for (own,), rows in head.group_by(LIST, maintain_order=True):
        asked = dict.fromkeys(word for words in Query.of(lists.subjects[own].query).alternatives for word in words)
        odds.extend(weights.model * answers(" ".join(asked), rows["read"], model))
    reorder(lists, "merit", head, np.log(head["merit"].to_numpy()) + odds)


def _texts(shard: Shard, rows: Ints) -> pl.DataFrame:
    """The page as far as it is known, and else what was posted about it."""
    heading = pl.coalesce("title", pl.when(pl.col("slug").str.count_matches(r"\p{L}{3,}") > 2).then("slug"))
    body = pl.coalesce(pl.when("has_page").then("page_text"), "text", "page_text")
    return shard.select(read=pl.concat_str(heading, body, separator=". ", ignore_nulls=True).gather(rows))

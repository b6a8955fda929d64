"""The classes of micro-collections: one post, a thread by one author, or a conversation."""

import numpy as np
import polars as pl

from groundswell.text.tags.arrays import Ints

CLASSED_BY = ["source", "id", "reply_to", "author", "links"]


def parent_rows(posts: pl.DataFrame) -> Ints:
    """The row of the post that each one answers, or -1 if that is not among them."""
    keys = posts.select("source", "id", "reply_to").with_row_index("row")
    replies = keys.drop_nulls("reply_to").select("row", "source", id="reply_to")
    answered = keys.filter(pl.col("id").is_in(replies["id"].implode())).select("source", "id", parent="row")
    found = replies.join(answered, on=["source", "id"])
    parents = np.full(posts.height, -1)
    parents[found["row"].to_numpy()] = found["parent"].to_numpy()
    return parents


def with_classes(posts: pl.DataFrame) -> pl.DataFrame:
    """Adds `post_class`, `is_micro_collection`, and the id of the `root` that its conversation starts with here.

    An author's unbroken run of replies to their own post is a thread, even when others join in.
    """
    parents, own = parent_rows(posts), np.arange(posts.height)
    has_parent = parents >= 0
    authors = posts["author"]
    continues = has_parent & (authors == authors.gather(parents.clip(0))).fill_null(False).to_numpy()
    roots, run_starts = _ends(np.where(has_parent, parents, own)), _ends(np.where(continues, parents, own))
    is_thread = (run_starts == roots) & (np.bincount(run_starts, minlength=posts.height)[run_starts] > 1)
    is_alone = (np.bincount(roots, minlength=posts.height)[roots] == 1) & posts["reply_to"].is_null().to_numpy()
    names = pl.Series(["PnA1", "P1A1", "PnAn"]).gather(np.select([is_thread, is_alone], [0, 1], 2))
    n_links = pl.col("links").list.len()
    has_many = n_links > n_links.filter(n_links > 0).median().over("source")
    return posts.with_columns(post_class=names, root=posts["id"].gather(roots)).with_columns(
        is_micro_collection=(pl.col("post_class") != "P1A1") | has_many.fill_null(False)
    )


def _ends(steps: Ints) -> Ints:
    """Where each chain of steps ends. The stride doubles each round, and a cycle cannot keep it going."""
    for _ in range(len(steps).bit_length()):
        steps = steps[steps]
    return steps

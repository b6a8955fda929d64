"""The classes of micro-collections: one post, a thread by one author, or a conversation."""

import numpy as np
import polars as pl

from groundswell.text.tags.arrays import Ints

CLASSES = ["post_class", "is_micro_collection"]
NAMES = ["PnA1", "P1A1", "PnAn"]
N_LINKS = pl.col("links").list.len()
# Enough for any chain. It is fixed, so that where a cycle is left does not depend on the other posts.
MOST_DOUBLINGS = 31


def hashed(column: str) -> pl.Expr:
    """A number for an id or an author at its source, which holds only within one task. Null stays null."""
    return pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash() ^ pl.col("source").hash(1)).alias(column)


def parent_rows(posts: pl.DataFrame) -> Ints:
    """The row of the post that each one answers, or -1 if that is not among them."""
    keys = posts.select("source", "id", "reply_to").with_row_index("row")
    replies = keys.drop_nulls("reply_to").select("row", "source", id="reply_to")
    answered = keys.filter(pl.col("id").is_in(replies["id"].implode())).select("source", "id", parent="row")
    found = replies.join(answered, on=["source", "id"])
    parents = np.full(posts.height, -1, np.int32)
    parents[found["row"].to_numpy()] = found["parent"].to_numpy()
    return parents


def with_classes(posts: pl.DataFrame, n_links: pl.Expr = N_LINKS) -> pl.DataFrame:
    """Adds `post_class`, `is_micro_collection`, and the id of the `root` that its conversation starts with here.

    An author's unbroken run of replies to their own post is a thread, even when others join in.
    """
    parents, own = parent_rows(posts), np.arange(posts.height, dtype=np.int32)
    has_parent = parents >= 0
    authors = posts["author"]
    continues = has_parent & (authors == authors.gather(parents.clip(0))).fill_null(False).to_numpy()
    roots, run_starts = _ends(np.where(has_parent, parents, own)), _ends(np.where(continues, parents, own))
    is_thread = (run_starts == roots) & (np.bincount(run_starts, minlength=posts.height)[run_starts] > 1)
    is_alone = (np.bincount(roots, minlength=posts.height)[roots] == 1) & posts["reply_to"].is_null().to_numpy()
    names = pl.Series(NAMES, dtype=pl.Enum(NAMES)).gather(np.select([is_thread, is_alone], [0, 1], 2))
    has_many = n_links > n_links.filter(n_links > 0).median().over("source")
    return posts.with_columns(post_class=names, root=posts["id"].gather(roots)).with_columns(
        is_micro_collection=(pl.col("post_class") != "P1A1") | has_many.fill_null(False)
    )


def _ends(steps: Ints) -> Ints:
    """Where each chain of steps ends. The stride doubles each round, and a cycle cannot keep it going."""
    for _ in range(MOST_DOUBLINGS):
        if ((further := steps[steps]) == steps).all():
            break
        steps = further
    return steps

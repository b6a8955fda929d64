"""Who passes on whom. A row has a post's `voice`, the author who is `relayed`, and the last `post` that shows it."""

import polars as pl

from groundswell.stages.collections.method.classes import parent_rows
from groundswell.stages.voices.method.crowd import Crowd
from groundswell.stages.voices.method.numbering import NOBODY

# Shorter texts are alike by chance.
FEWEST_LETTERS_COPIED = 30


def first_relays(crowd: Crowd) -> pl.DataFrame:
    """Each pair of authors once, in order. The crowd's posts have been `judged`."""
    relays = pl.concat([addressed(crowd), _copied(crowd.posts)])
    return relays.group_by("voice", "relayed").agg(pl.min("post")).sort("voice", "relayed")


def addressed(crowd: Crowd) -> pl.DataFrame:
    """Mentions, which ignore case, and replies."""
    posts = crowd.posts.with_row_index("post")
    handles = crowd.authors.select("source", handle=_handle("author"), relayed=pl.int_range(pl.len(), dtype=pl.Int32))
    named = posts.select("source", "voice", "mentions", "post").explode("mentions").drop_nulls()
    named = named.with_columns(handle=_handle("mentions")).join(handles, on=["source", "handle"])
    parents = parent_rows(posts)
    rows = pl.Series(parents.clip(0), dtype=pl.get_index_type())
    answered = posts.select("voice", relayed=pl.col("voice").gather(rows), post=pl.max_horizontal("post", rows))
    return _of_others(pl.concat([named.select("voice", "relayed", "post"), answered.filter(parents != NOBODY)]))


def _copied(posts: pl.DataFrame) -> pl.DataFrame:
    long = posts.with_row_index("post").filter(pl.col("n_letters") >= FEWEST_LETTERS_COPIED)
    firsts = long.filter("is_original").select("wording", relayed="voice")
    copies = long.filter(~pl.col("is_original")).select("wording", "voice", "post")
    return _of_others(copies.join(firsts, on="wording").select("voice", "relayed", "post"))


def _handle(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().str.strip_prefix("@")


def _of_others(relays: pl.DataFrame) -> pl.DataFrame:
    return relays.filter(pl.col("voice") != pl.col("relayed"))

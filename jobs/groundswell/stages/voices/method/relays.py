"""Who passes on whom. A post names a `key`, which is that of an author's handle, of a post, or of a wording."""

import polars as pl

from groundswell.stages.voices.method.numbering import key_of, within

POST = ["crowd", "voice", "at"]


def mentions(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(*POST, "source", "mentions").explode("mentions").drop_nulls().select(*POST, _handle("mentions"))


def replies(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(*POST, "source", "reply_to").drop_nulls().select(*POST, within("crowd", key_of("reply_to")))


def first_relays(
    names: pl.DataFrame, posts: pl.DataFrame, mentioned: pl.DataFrame | None, answered: pl.DataFrame | None
) -> pl.DataFrame:
    """Each pair of voices once, in order, with the time from which it shows. Copies count if posts were `judged`."""
    found = [names.clear().select(*POST, other="voice")]
    if mentioned is not None and answered is not None:
        found += [_joined(mentioned, names, _handle("author")), _joined(answered, posts, pl.col("id"))]
    if "is_original" in posts:
        copies = posts.select(*POST, key="wording").filter(posts["is_long"] & ~posts["is_original"])
        found.append(_joined(copies, posts, pl.when("is_original").then("wording")))
    relays = pl.concat(found).filter(pl.col("voice") != pl.col("other"))
    return relays.group_by("voice", "other").agg(pl.first("crowd"), pl.min("at")).sort("voice", "other")


def _joined(naming: pl.DataFrame, named: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    named = named.select(key=key, other="voice", since="at").filter(pl.col("key").is_in(naming["key"].implode()))
    return naming.join(named, on="key").select("crowd", "voice", pl.max_horizontal("at", "since"), "other")


def _handle(column: str) -> pl.Expr:
    """Mentions ignore case."""
    return within("crowd", key_of(pl.col(column).str.to_lowercase().str.strip_prefix("@")))

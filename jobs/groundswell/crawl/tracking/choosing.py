"""Whom to ask about first, and whom to track. Frames in, frames out."""

from datetime import datetime

import polars as pl

from groundswell.authors import is_somebody

AUTHOR = ["source", "author"]
MEMBER_COLUMNS = [*AUTHOR, "created_at", "text", "replies", "shares", "likes"]


def likeliest_first(members: pl.DataFrame, voices: pl.DataFrame) -> pl.DataFrame:
    """A collection's authors, each with a `place` from 1: the better of their rank in `voices` and a first guess.

    The guess needs only posts, so an author who is new, or whose rank lacks what is still to be fetched, gets a turn.
    """
    authors = (
        members.filter(is_somebody(pl.col("author")))
        .group_by(AUTHOR)
        .agg(
            n_texts=pl.col("text").n_unique(),
            first=pl.col("created_at").min(),
            response=pl.sum_horizontal("replies", "shares", pl.col("likes").clip(0)).mean(),
        )
    )
    earliness = 1 - pl.col("first").rank("min") / pl.len()
    # Reactions count for little, or every celebrity who mentions the event would lead.
    guess = 2 * pl.col("n_texts").log1p() + earliness + pl.col("response").log1p().clip(0, 4) / 4
    return (
        authors.sort(-guess, *AUTHOR)
        .with_row_index("guess", 1)
        .join(voices.select(*AUTHOR, "rank"), on=AUTHOR, how="left")
        .select(*AUTHOR, place=pl.min_horizontal("guess", "rank").cast(pl.Int64))
        .sort("place", *AUTHOR)
    )


def swapped(current: pl.DataFrame, top: pl.DataFrame, now: datetime) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The spells that begin, and those that end. `current` has the open spells, and `top` who should have one."""
    key = ["collection", *AUTHOR]
    begun = top.join(current, on=key, how="anti").with_columns(since=now)
    ended = current.join(top, on=key, how="anti").with_columns(until=pl.max_horizontal("since", now))
    return begun, ended

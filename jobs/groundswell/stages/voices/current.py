"""The ranking that stands now."""

import polars as pl

from groundswell.config import Settings
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.forgotten import plain_name
from groundswell.lake.query.tables import open_for_reading, read_current, read_shown


def current_voices(lake: Lake, collection: str) -> pl.DataFrame:
    """The collection's latest rows in `voices`, best first. There are none until the stage has run."""
    return pl.concat(read_current(lake, "voices", collection))


def leading_voices(
    settings: Settings, collection: str | None = None, *, top: int | None = None, author: str | None = None
) -> pl.DataFrame:
    """The head of each collection's current ranking, or one author's rows in it."""
    if top is not None and top < 1:
        raise SettingsError("--top takes a number from 1 up.")
    rows = pl.concat(read_shown(open_for_reading(settings), "voices", collection=collection))
    if author is not None:
        rows = rows.filter(plain_name(pl.col("author")) == plain_name(pl.lit(author)))
    return rows.filter(pl.col("rank") <= top) if top else rows

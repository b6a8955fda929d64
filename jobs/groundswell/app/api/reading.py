"""The reading queue, for a caller whose arguments no parser has checked."""

from datetime import timedelta
from typing import cast, get_args

import polars as pl

from groundswell.config import Settings
from groundswell.config.section import parse_duration
from groundswell.errors import SettingsError, suggestion
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.stages.stories.reading import Order, mark_read, reading_list


def read_queue(settings: Settings, order: str, max_wait: timedelta | str, take: int | None) -> pl.DataFrame:
    if order not in get_args(Order):
        raise SettingsError(f"There is no order '{order}'. {suggestion(order, get_args(Order))}")
    if take is not None and take < 1:
        raise SettingsError("`take` needs a number from 1.")
    try:
        wait = parse_duration(max_wait)
    except ValueError as error:
        raise SettingsError(f"max_wait: {error}.") from None
    open_for_reading(settings)
    stream = Stream.as_pinned(settings)
    stories = reading_list(stream, cast(Order, order), wait)[:take]
    if take:
        mark_read(stream, stories)
    return stories

"""Small made-up posts for tests."""

from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.lake.contracts import contract

START = datetime(2020, 1, 6, tzinfo=UTC)


def at(hours):
    return START + timedelta(hours=hours)


def post(number, hours=0.0, **fields):
    return {"id": str(number), "created_at": at(hours), "source": "file", "via": "stream", "text": ""} | fields


def some_sharing(link, posts):
    """Every third gets the link. If all had it, their burst would be an advert."""
    return [row if number % 3 else row | {"links": [link]} for number, row in enumerate(posts)]


def frame(posts):
    return pl.DataFrame(list(posts), schema=contract("posts").polars_schema)

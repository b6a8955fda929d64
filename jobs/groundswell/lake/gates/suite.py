"""Shows rows to Great Expectations."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from groundswell import validator
from groundswell.validator import Json
from groundswell.validator_host import host

EXAMPLES = 5


def run(
    expectations: Sequence[Json], rows: pl.DataFrame, detail: str, parameters: Mapping[str, Any] | None = None
) -> list[Json]:
    """The result of each, in no set order. `detail` is a result format, such as `SUMMARY`."""
    result_format, file = {"result_format": detail, "partial_unexpected_count": EXAMPLES}, io.BytesIO()
    shown = rows.select(_columns_read(expectations, rows.columns, parameters))
    shown.write_ipc(file, compat_level=pl.CompatLevel.oldest())
    return host.call(validator.validate, json.dumps(expectations), file.getvalue(), result_format, parameters)


def _columns_read(expectations: Sequence[Json], columns: list[str], parameters: object) -> list[str]:
    """Converting and hashing the others, such as texts and lists, would take most of the time."""
    if any(each["type"].startswith("expect_table_column") for each in expectations):
        return columns
    named = json.dumps([parameters, *(each.get("kwargs") for each in expectations)])
    return [name for name in columns if json.dumps(name)[1:-1] in named] or columns[:1]

"""Runs checks as Great Expectations suites. Nothing else imports that library, which takes seconds."""

import logging
import os
import threading
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import polars as pl

from groundswell.lake.gates.checks import checks_of

if TYPE_CHECKING:
    from great_expectations import ExpectationSuite
    from great_expectations.core import ExpectationSuiteValidationResult

EXAMPLES = 5
# Great Expectations keeps its context, and the batch being validated, in globals.
_in_use = threading.Lock()
# It would fill every Airflow task's log.
logging.getLogger("great_expectations").setLevel(logging.WARNING)


def warm_up() -> None:
    """Starts the import now, so that it overlaps the work whose result will be gated."""

    def load() -> None:
        with _in_use:
            _batch_definition()

    threading.Thread(target=load, name="gate-warm-up").start()


def suite_of(table: str) -> "ExpectationSuite":
    from great_expectations import ExpectationSuite, expectations

    return ExpectationSuite(
        table,
        [
            getattr(expectations, check.expectation)(**check.arguments, description=check.title)
            for check in checks_of(table)
        ],
    )


def validate(table: str, rows: pl.DataFrame) -> "ExpectationSuiteValidationResult":
    return _run(lambda: suite_of(table), rows, "SUMMARY")


def validate_order(name: str, rows: pl.DataFrame, columns: list[str]) -> "ExpectationSuiteValidationResult":
    """Expects each of `columns` to be at least the one before it. The result names every row in which one is not."""

    def suite() -> "ExpectationSuite":
        from great_expectations import ExpectationSuite, expectations

        greater = expectations.ExpectColumnPairValuesAToBeGreaterThanB  # type: ignore[attr-defined]
        return ExpectationSuite(name, [greater(column_A=b, column_B=a, or_equal=True) for a, b in pairwise(columns)])

    return _run(suite, rows, "COMPLETE")


def _run(
    suite: Callable[[], "ExpectationSuite"], rows: pl.DataFrame, detail: str
) -> "ExpectationSuiteValidationResult":
    """A suite can be made only once there is a context."""
    result_format = {"result_format": detail, "partial_unexpected_count": EXAMPLES}
    with _in_use:
        batch = _batch_definition().get_batch({"dataframe": rows.to_pandas()})
        result: ExpectationSuiteValidationResult = batch.validate(suite(), result_format=result_format)
    return result


@cache
def _batch_definition() -> Any:
    # Unless told otherwise, it reports usage to its makers.
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return (
        context.data_sources.add_pandas("lake").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )

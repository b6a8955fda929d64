"""The calls into Great Expectations. They need nothing of a lake, so that a process of their own starts quickly."""

import json
import logging
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from great_expectations import ExpectationSuite

Json = dict[str, Any]
# It would fill every Airflow task's log.
logging.getLogger("great_expectations").setLevel(logging.WARNING)


def validate(expectations: str, rows: bytes, result_format: Json, parameters: Mapping[str, Any] | None) -> list[Json]:
    """`expectations` is JSON, and `rows` is an Arrow file."""
    import pyarrow as pa

    frame = pa.ipc.open_file(rows).read_all().to_pandas(date_as_object=False)
    batch = batch_definition().get_batch({"dataframe": frame})
    found = batch.validate(suite_of(expectations), result_format=result_format, expectation_parameters=parameters)
    return [result.to_json_dict() for result in found.results]


def fault_of(expectations: str) -> str | None:
    """Why they make no suite, if they do not."""
    batch_definition()
    try:
        suite_of(expectations)
    # The library raises errors of many kinds for a wrong type or argument.
    except Exception as error:
        return " ".join(str(error.__cause__ or error).split())
    return None


def render(result: Json) -> str:
    """A suite's result as a page of Data Docs."""
    renderer, view = _renderers()
    from great_expectations.core import ExpectationSuiteValidationResultSchema

    return str(view.render(renderer.render(ExpectationSuiteValidationResultSchema().load(result))))


@cache
def _renderers() -> tuple[Any, Any]:
    batch_definition()
    from great_expectations.render.renderer.page_renderer import ValidationResultsPageRenderer
    from great_expectations.render.view.view import DefaultJinjaPageView

    return ValidationResultsPageRenderer(), DefaultJinjaPageView()


@lru_cache(maxsize=256)
def suite_of(expectations: str) -> "ExpectationSuite":
    """Given the JSON itself, a suite would leave out an expectation whose type is mistyped, and pass."""
    from great_expectations import ExpectationSuite
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    configurations = [ExpectationConfiguration(**each | {"id": None}) for each in json.loads(expectations)]
    return ExpectationSuite("rows", [each.to_domain_obj() for each in configurations])


@cache
def batch_definition() -> Any:
    # Unless told otherwise, it reports usage to its makers.
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return (
        context.data_sources.add_pandas("lake").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    )

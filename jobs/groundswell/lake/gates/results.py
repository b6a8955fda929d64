"""The result that each validation leaves, in Great Expectations' own format.

It has counts and numbers, and quotes no row. So erasing has nothing to take from it, and the report may show it.
"""

import json
import logging
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Protocol

from groundswell.config.gates import GateSettings
from groundswell.lake.gates.validation import Outcome, Validation
from groundswell.paths import LakePath
from groundswell.validator import Json

TIME_FORMAT = "%Y%m%dT%H%M%S.%f"
LIBRARY_VERSION = version("great-expectations")
log = logging.getLogger(__name__)


class GatedLake(Protocol):
    """All that a gate needs of a lake. The lake's own writers call the gates, so the gates cannot import it."""

    @property
    def gates(self) -> GateSettings: ...

    def folder(self, *parts: str) -> LakePath: ...

    def write_gate_report(self, name: str, text: str) -> LakePath: ...


def record(lake: GatedLake, validation: Validation, occasion: str = "gate") -> None:
    """Also logs the checks that ran."""
    if not validation.outcomes:
        return
    titles = "; ".join(outcome.title for outcome in validation.outcomes.values())
    log.info("%s Checked: %s", validation.describe(), titles)
    now, state = datetime.now(UTC), "failed" if validation.failed else "passed"
    name = f"results/{validation.table}/{now:{TIME_FORMAT}}-{occasion}-{state}.json"
    lake.write_gate_report(name, json.dumps(_document(validation, occasion, now)))


def result_files(lake: GatedLake) -> dict[str, list[LakePath]]:
    """By table, oldest first."""
    files: dict[str, list[LakePath]] = {}
    for path in sorted(lake.folder("gates").glob("results/*/[0-9]*.json"), key=str):
        files.setdefault(path.parent.name, []).append(path)
    return files


def expired_results(lake: GatedLake, now: datetime) -> list[LakePath]:
    oldest = f"{now - lake.gates.keep_results_for:{TIME_FORMAT}}"
    return [path for paths in result_files(lake).values() for path in paths[:-1] if path.name < oldest]


def _document(validation: Validation, occasion: str, now: datetime) -> Json:
    return validation.document() | {
        "meta": {
            "great_expectations_version": LIBRARY_VERSION,
            "run_id": {"run_name": occasion, "run_time": now.isoformat()},
            "groundswell": {"n_rows": validation.n_rows, "n_seen": validation.n_seen, "passed": validation.passed},
        },
        "results": [_without_quotes(outcome) for outcome in validation.outcomes.values()],
    }


def _without_quotes(outcome: Outcome) -> Json:
    result: Json = dict(outcome.counts)
    if result.get("element_count") and "unexpected_count" in result:
        result["unexpected_percent"] = 100 * result["unexpected_count"] / result["element_count"]
    if isinstance(observed := outcome.found["result"].get("observed_value"), int | float):
        result["observed_value"] = observed
    found = {"success": outcome.found["success"], "expectation_config": outcome.configuration, "result": result}
    if outcome.error:
        message = "`groundswell validate` or the gate's report gives the cause."
        found["exception_info"] = {"raised_exception": True, "exception_message": message, "exception_traceback": ""}
    return found

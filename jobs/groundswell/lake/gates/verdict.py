"""Passes or fails a table on its evidence, and reports a failure."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from groundswell.errors import GateError
from groundswell.lake.contracts import contract
from groundswell.lake.gates.evidence import Evidence, evidence
from groundswell.lake.gates.suite import validate
from groundswell.text.counts import counted


class Reports(Protocol):
    """All that a gate needs of a lake. The lake's own writers call the gates, so the gates cannot import it."""

    def write_gate_report(self, name: str, text: str) -> Path: ...


def gate(lake: Reports, table: str, rows: pl.DataFrame) -> None:
    """Raises GateError unless `rows` keep the table's contract."""
    check(lake, table, [evidence(table, rows)])


def check(lake: Reports, table: str, slices: Sequence[Evidence]) -> None:
    """Validates the evidence of many slices at once. No rows at all is a valid, quiet result."""
    if faults := sorted({fault for part in slices for fault in part.schema_faults}):
        _fail(lake, table, [f"the schema matches the contract: {'; '.join(faults)}"], {"schema_faults": faults})
    if not any(part.n_rows for part in slices):
        return
    rows = _one_batch(table, slices)
    result = validate(table, rows)
    if result.success:
        return
    findings = []
    for outcome in result.results:
        if not outcome.success and outcome.expectation_config:
            title = outcome.expectation_config.description or outcome.expectation_config.type
            count = sum(part.n_suspects.get(title, 0) for part in slices)
            examples = rows[outcome.result.get("partial_unexpected_index_list", [])]
            findings.append(_finding(table, title, count, examples))
    _fail(lake, table, findings, result.to_json_dict())  # type: ignore[no-untyped-call]


def _one_batch(table: str, slices: Sequence[Evidence]) -> pl.DataFrame:
    """A key that recurs in another slice is an edit, not a fault, so each key is shown from one slice only."""
    rows = pl.concat((part.rows for part in slices if part.n_rows), rechunk=True)
    if not rows.select(contract(table).key).is_duplicated().any():
        return rows
    numbered = pl.concat(
        part.rows.with_columns(_slice=number, _is_suspect=any(part.n_suspects.values()))
        for number, part in enumerate(slices)
        if part.n_rows
    ).sort("_is_suspect", descending=True, maintain_order=True)
    shown_from = pl.col("_slice").first().over(contract(table).key)
    return numbered.filter(pl.col("_slice") == shown_from).drop("_slice", "_is_suspect")


def _finding(table: str, title: str, count: int, examples: pl.DataFrame) -> str:
    terms = contract(table)
    words = {word.strip("(),") for word in f"{title} {terms.rules.get(title, '')}".replace("(", " ").split()}
    shown = [name for name in terms.columns if name in terms.key or name in words]
    lines = [
        ", ".join(f"{name}={str(value)[:60]}" for name, value in row.items()) for row in examples[shown].to_dicts()
    ]
    return "\n      ".join([f"{title}: broken by {counted(count, 'row')}, such as", *lines])


def save_report(lake: Reports, table: str, findings: list[str], details: dict[str, Any], **advice: str) -> Path:
    text = json.dumps({"table": table, "findings": findings, **advice, "validation": details}, indent=1, default=str)
    return lake.write_gate_report(f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{table}.json", text)


def _fail(lake: Reports, table: str, findings: list[str], details: dict[str, Any]) -> None:
    report = save_report(lake, table, findings, details)
    listed = "".join(f"\n  - {finding}" for finding in findings)
    raise GateError(
        f"The gate stopped '{table}', so nothing was published. Failed checks:{listed}\nReport: {report}", report
    )

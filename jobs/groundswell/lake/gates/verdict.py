"""Passes or fails a table, and reports a failure."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl

from groundswell.errors import GateError
from groundswell.lake.contracts import contract
from groundswell.lake.gates.checks import checks_of
from groundswell.lake.gates.evidence import SLICE, Evidence, evidence, evidence_in_parts, shown_together
from groundswell.lake.gates.results import TIME_FORMAT, GatedLake, record
from groundswell.lake.gates.suite import run
from groundswell.lake.gates.user_suites import UserSuite, suites_for
from groundswell.lake.gates.validation import Validation
from groundswell.paths import LakePath

# What people read and hand on. Great Expectations sees every row of these; the others take the fast path.
FOR_PEOPLE = frozenset(
    {"topics", "events", "event_aliases", "event_history", "event_topics", "collections", "seeds", "export_matrix"}
)
# Enough to make a batch's fixed cost small, and few enough to hold as pandas.
BATCH_ROWS = 100_000
Reader = Callable[[], Iterable[pl.DataFrame | pl.LazyFrame]]
"""Reads all the rows again, a slice at a time. One that is too large to hold is lazy."""
log = logging.getLogger(__name__)


def gate(lake: GatedLake, table: str, rows: pl.DataFrame) -> None:
    """Raises GateError unless `rows` keep the table's contract and the user's expectations."""
    check(lake, table, [evidence(table, rows)], lambda: [rows])


def check(lake: GatedLake, table: str, slices: Sequence[Evidence], read: Reader) -> None:
    """Gates many slices at once. `read` is called only if every row is to be seen, and their evidence lacks some."""
    if faults := schema_findings(slices):
        _fail(lake, table, faults, {})
    validation = judge(lake, table, slices, read)
    record(lake, validation)
    findings = [validation.finding(outcome) for outcome in validation.failed]
    if not validation.passed:
        _fail(lake, table, findings, validation.document())
    for finding in findings:
        log.warning("Table '%s' passed its gate. %s.", table, finding.partition(", such as\n")[0])


def schema_findings(slices: Sequence[Evidence]) -> list[str]:
    faults = sorted({fault for part in slices for fault in part.schema_faults})
    return [f"the schema matches the contract: {'; '.join(faults)}"] if faults else []


def judge(lake: GatedLake, table: str, slices: Sequence[Evidence], read: Reader) -> Validation:
    """No rows at all is a valid, quiet result, unless the user expects a number of rows."""
    validation, suites = Validation(table, sum(part.n_rows for part in slices)), suites_for(lake.gates, table)
    if not validation.n_rows:
        if slices:
            _validate_added(suites, contract(table).empty(), validation)
        return validation
    is_whole = all(part.is_whole for part in slices)
    # Rows that are known to be faulty need not be read again.
    is_faulty = any(any(part.n_suspects_of_large.values()) for part in slices)
    takes_fast_path = not is_whole and (table not in FOR_PEOPLE or is_faulty)
    if takes_fast_path:
        validate(table, _one_batch(table, slices), validation)
        for outcome in validation.failed:
            n_unexpected = sum(part.n_suspects.get(outcome.title, 0) for part in slices)
            outcome.counts = {"element_count": validation.n_rows, "unexpected_count": n_unexpected}
        validation.n_seen = sum(part.rows.height for part in slices)
        if not suites:
            return validation
    else:
        validation.n_rows = 0
    for batch in _batches(slices if is_whole else _read_whole(table, read)):
        rows = _one_batch(table, batch)
        if not takes_fast_path:
            validate(table, rows, validation)
            validation.n_rows = validation.n_seen = validation.n_seen + rows.height
        _validate_added(suites, rows[list(contract(table).columns)], validation)
    return validation


def validate(table: str, rows: pl.DataFrame, validation: Validation) -> None:
    """Runs the contract's checks. Details double the cost, so they are asked for only after a failure."""
    expectations = [each.configuration for each in checks_of(table)]
    # A contract asks of a list only that it is there, and lists are slow in pandas.
    shown = rows.with_columns(pl.col(pl.List(pl.String)).list.len())
    results = run(expectations, shown, "BOOLEAN_ONLY")
    if all(found["success"] for found in results):
        results = [found | {"result": {"element_count": rows.height, "unexpected_count": 0}} for found in results]
    else:
        results = run(expectations, shown, "SUMMARY")
    validation.add(results, rows)


def _validate_added(suites: Sequence[UserSuite], rows: pl.DataFrame, validation: Validation) -> None:
    for suite in suites:
        # A mean of no rows would fail every quiet hour.
        due = [each for each in suite.expectations if rows.height or each["type"].startswith("expect_table_row_count")]
        if due:
            validation.add(run(due, rows, "SUMMARY", suite.parameters), rows)


def _read_whole(table: str, read: Reader) -> Iterator[Evidence]:
    for rows in read():
        if isinstance(rows, pl.LazyFrame):
            yield from evidence_in_parts(table, rows, whole=True)
        else:
            yield evidence(table, rows, whole=True)


def _batches(slices: Iterable[Evidence]) -> Iterator[list[Evidence]]:
    """A slice is never divided, since keys and rules are judged within it."""
    batch, n_rows = [], 0
    for part in slices:
        batch.append(part)
        if (n_rows := n_rows + part.n_rows) >= BATCH_ROWS:
            yield batch
            batch, n_rows = [], 0
    if n_rows:
        yield batch


def _one_batch(table: str, slices: Sequence[Evidence]) -> pl.DataFrame:
    """A stored key that recurs in another slice is an edit, not a fault, so each is shown from one slice only."""
    rows, key = shown_together(table, slices := [part for part in slices if part.n_rows]), contract(table).key
    if len(slices) > 1 and table not in FOR_PEOPLE and rows.select(key).is_duplicated().any():
        is_suspect = pl.Series([any(part.n_suspects.values()) for part in slices])[rows[SLICE]]
        rows = rows.sort(pl.lit(is_suspect), descending=True, maintain_order=True)
        rows = rows.filter(pl.col(SLICE) == pl.col(SLICE).first().over(key))
    return rows.drop(SLICE)


def save_report(lake: GatedLake, table: str, findings: list[str], details: dict[str, Any], **advice: str) -> LakePath:
    text = json.dumps({"table": table, "findings": findings, **advice, "validation": details}, indent=1, default=str)
    return lake.write_gate_report(f"{datetime.now(UTC):{TIME_FORMAT}}-{table}.json", text)


def _fail(lake: GatedLake, table: str, findings: list[str], details: dict[str, Any]) -> None:
    report = save_report(lake, table, findings, details)
    listed = "".join(f"\n  - {finding}" for finding in findings)
    raise GateError(
        f"The gate stopped '{table}', so nothing was published. Failed checks:{listed}\nReport: {report}", report
    )

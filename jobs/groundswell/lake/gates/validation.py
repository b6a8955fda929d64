"""What Great Expectations found in one table, added up over the batches that it saw."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.text.counts import counted
from groundswell.validator import Json

COUNTS = ("element_count", "unexpected_count")


@dataclass
class Outcome:
    """Of one expectation."""

    found: Json
    """Its result on the first batch that failed it, else on the first batch. It may quote rows."""
    examples: pl.DataFrame
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def configuration(self) -> Json:
        return dict(self.found["expectation_config"])

    @property
    def file(self) -> str | None:
        """The user's file that it comes from."""
        return (self.configuration.get("meta") or {}).get("file")

    @property
    def title(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.configuration["kwargs"].items())
        title = self.configuration.get("description") or f"{self.configuration['type']}({arguments[:200]})"
        return " ".join(title.split()) + (f" ({self.file})" if self.file else "")

    @property
    def error(self) -> str | None:
        """Why it could not be checked. The library gives one cause, or one for each metric."""
        raised = self.found.get("exception_info") or {}
        causes = [raised] if "raised_exception" in raised else raised.values()
        return next((str(each["exception_message"]) for each in causes if each["raised_exception"]), None)

    @property
    def holds_publication(self) -> bool:
        is_critical = self.configuration.get("severity", "critical") == "critical"
        return not self.found["success"] and (is_critical or self.error is not None)


@dataclass
class Validation:
    table: str
    n_rows: int = 0
    n_seen: int = 0
    """The rows that the table's own checks were run on in Great Expectations. On the fast path, not all."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def add(self, results: Iterable[Json], rows: pl.DataFrame) -> None:
        for found in results:
            configuration, result = found["expectation_config"], found["result"]
            configuration["kwargs"].pop("batch_id", None)
            examples = rows[result.get("partial_unexpected_index_list") or []]
            outcome = self.outcomes.setdefault(json.dumps(configuration, sort_keys=True), Outcome(found, examples))
            if outcome.found["success"] and not found["success"]:
                outcome.found, outcome.examples = found, examples
            for name in COUNTS:
                if result.get(name) is not None:
                    outcome.counts[name] = outcome.counts.get(name, 0) + result[name]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes.values() if not outcome.found["success"]]

    @property
    def passed(self) -> bool:
        return not any(outcome.holds_publication for outcome in self.outcomes.values())

    def document(self) -> Json:
        """In the library's format for the result of a suite. It may quote rows."""
        n_checks, n_failed = len(self.outcomes), len(self.failed)
        return {
            "success": not n_failed,
            "suite_name": self.table,
            "statistics": {
                "evaluated_expectations": n_checks,
                "successful_expectations": n_checks - n_failed,
                "unsuccessful_expectations": n_failed,
                "success_percent": 100 * (n_checks - n_failed) / n_checks,
            },
            "results": [outcome.found for outcome in self.outcomes.values()],
        }

    def describe(self) -> str:
        n_added = sum(outcome.file is not None for outcome in self.outcomes.values())
        checks = counted(len(self.outcomes), "check") + f" ({n_added:,} yours)" * bool(n_added)
        verdict = f"failed {len(self.failed):,} of {checks}" if self.failed else f"passed {checks}"
        path = ", on the fast path" * (self.n_seen < self.n_rows)
        return f"{self.table}: {counted(self.n_rows, 'row')} {verdict}{path}."

    def finding(self, outcome: Outcome) -> str:
        """Whatever may quote a row follows `, such as`, where erasing and the report cut it off."""
        if outcome.error:
            fault, lines = "not checked because of an error", [outcome.error[:300]]
        elif count := outcome.counts.get("unexpected_count"):
            fault, lines = f"broken by {counted(count, 'row')}", self._quotes(outcome)
        else:
            fault, lines = "broken by what was found", [str(outcome.found["result"].get("observed_value"))[:300]]
        # A post's control characters could drive the terminal.
        lines = ["".join(each if each.isprintable() else " " for each in line) for line in lines]
        fault = fault if outcome.holds_publication else f"only a warning, {fault}"
        return "\n      ".join([f"{outcome.title}: {fault}, such as", *lines])

    def _quotes(self, outcome: Outcome) -> list[str]:
        terms = contract(self.table)
        named = f"{json.dumps(outcome.configuration['kwargs'])} {terms.rules.get(outcome.title, '')}"
        words = "".join(letter if letter.isalnum() or letter == "_" else " " for letter in named).split()
        rows = outcome.examples[[name for name in terms.columns if name in terms.key or name in words]].to_dicts()
        return [", ".join(f"{name}={str(value)[:100]}" for name, value in row.items()) for row in rows]

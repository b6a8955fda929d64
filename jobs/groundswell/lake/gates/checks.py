"""The checks that a contract stands for."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from groundswell.lake.contracts import contract
from groundswell.lake.contracts.model import Column


@dataclass(frozen=True)
class Check:
    """One expectation, and an expression that finds the rows worth showing to it in a table too large to show whole."""

    title: str
    expectation: str
    arguments: Mapping[str, object]
    suspect: pl.Expr
    derived: dict[str, pl.Expr] = field(default_factory=dict)
    """Columns that the expectation reads and the table does not have."""

    @property
    def configuration(self) -> dict[str, object]:
        return {"type": self.expectation, "kwargs": self.arguments, "description": self.title}


@cache
def checks_of(table: str) -> list[Check]:
    terms = contract(table)
    checks = [_unique(terms.key)]
    for name, column in terms.columns.items():
        checks += _column_checks(name, column)
    for title, condition in terms.rules.items():
        arguments = {"column": title, "value_set": [True]}
        holds = pl.sql_expr(condition).fill_null(True)
        checks.append(Check(title, "expect_column_values_to_be_in_set", arguments, ~pl.col(title), {title: holds}))
    return checks


def _unique(key: list[str]) -> Check:
    title = f"({', '.join(key)}) is unique"
    # Comparing hashes takes a third of the time, and a row that is suspected by chance still passes.
    repeats = pl.struct(key).hash().is_duplicated()
    if len(key) == 1:
        return Check(title, "expect_column_values_to_be_unique", {"column": key[0]}, repeats)
    return Check(title, "expect_compound_columns_to_be_unique", {"column_list": key}, repeats)


def _column_checks(name: str, column: Column) -> list[Check]:
    checks, value = [], pl.col(name)
    if column.required:
        # Great Expectations sees pandas, where NaN is null.
        absent = value.fill_nan(None).is_null() if column.type == "float" else value.is_null()
        checks.append(Check(f"{name} is never null", "expect_column_values_to_not_be_null", {"column": name}, absent))
    if column.min is not None or column.max is not None:
        low = -sys.float_info.max if column.min is None else column.min
        high = sys.float_info.max if column.max is None else column.max
        arguments = {"column": name, "min_value": low, "max_value": high}
        outside = ~value.is_between(low, high)
        checks.append(Check(f"{name} is {column.bounds}", "expect_column_values_to_be_between", arguments, outside))
    if column.values:
        title = f"{name} is one of {', '.join(column.values)}"
        allowed = {"column": name, "value_set": column.values}
        checks.append(Check(title, "expect_column_values_to_be_in_set", allowed, ~value.is_in(column.values)))
    return checks

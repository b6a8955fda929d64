"""The page of tables states some checks once, as rules, and lets copied columns share a row."""

import re

import pytest

from groundswell.app.reference import pages
from groundswell.lake.contracts import VIEWS, contract, table_names


@pytest.fixture(scope="module")
def rows():
    """For each table, each column's name with the type, meaning and checks of its row."""
    found = {}
    for section in pages()["tables.md"].split("\n## ")[1:]:
        cells = re.findall(r"^\| (`.*?) \| (.*?) \| (.*) \| (.*?) \|$", section, re.MULTILINE)
        found[section.split()[0]] = [(name, *rest) for names, *rest in cells for name in re.findall(r"\w+", names)]
    return found


def test_every_column_is_listed_once(rows):
    assert {table: sorted(row[0] for row in listed) for table, listed in rows.items()} == {
        table: sorted(contract(table).columns) for table in [*table_names(), *VIEWS]
    }


def test_the_columns_of_a_key_are_never_null_as_the_page_says(rows):
    assert all(contract(table).columns[name].required for table in rows for name in contract(table).key)


def test_a_shared_row_leads_to_a_full_one_with_the_same_type_and_checks(rows):
    shared = [(table, *row) for table, listed in rows.items() for row in listed if not row[1]]
    assert shared
    for table, name, _, meaning, checks in shared:
        origin = re.search(r"\[(\w+)\]", meaning)[1]
        column, original = contract(table).columns[name], contract(origin).columns[name]
        assert (name, column.type) in [row[:2] for row in rows[origin]]
        assert checks or column.model_dump(exclude={"about"}) == original.model_dump(exclude={"about"})

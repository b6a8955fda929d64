import json
from pathlib import Path

import pytest

from groundswell import Groundswell
from groundswell.app.cli.main import main

MIXED = (
    "SELECT max(created_at) - min(created_at) AS age, 1 AS n, 2 AS n, 3 AS n_1, histogram(length(text)) AS sizes, "
    "'a'::BLOB AS bytes FROM posts"
)


def ingest(lake):
    Path("posts.csv").write_text("date,text\n2024-03-01 09:00,one\n2024-03-01 11:00,two\n")
    Groundswell(lake).ingest("posts.csv")


def test_intervals_maps_and_repeated_names_print_in_every_format(capfd):
    ingest("lake")
    for form in ("table", "csv", "jsonl"):
        assert main(["sql", MIXED, "--format", form]) == 0
    last = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert last == {"age": "02:00:00", "n": 1, "n_2": 2, "n_1": 3, "sizes": "{3=2}", "bytes": "a"}


def test_repeated_names_keep_the_order_of_rows():
    ingest("lake")
    rows = Groundswell("lake").sql("SELECT * FROM posts a JOIN posts b USING (id) ORDER BY a.text DESC")
    assert rows["text"].to_pylist() == rows["text_1"].to_pylist() == ["two", "one"]


@pytest.mark.parametrize("name", ["lake*", "lake?"])
def test_a_lake_named_like_a_glob_reads_no_other(name):
    Path("posts.csv").write_text("date,text\n2024-03-01 09:00,one\n")
    for lake in (name, "lake2"):
        Groundswell(lake).run("posts.csv", only="topics")
    assert Groundswell(name).sql("SELECT * FROM ledger").num_rows == 1

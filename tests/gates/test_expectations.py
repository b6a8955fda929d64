"""Which rows Great Expectations sees, users' own suites, and the results that validations leave."""

import json
import re
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest

from groundswell import Groundswell
from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.errors import GateError, SettingsError
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.gates import gate, verdict
from groundswell.lake.gates.results import result_files
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.ops.maintenance import forget, maintain
from groundswell.stages import pipeline
from groundswell.stages.collections import openings
from groundswell.stages.registry import stage, stage_names
from groundswell.validator import batch_definition
from support.happenings import FLOOD, burst, chatter
from support.posts import at, frame, post

MANUAL = (Path(__file__).parents[2] / "docs/gates.md").read_text()
NOT_NULL = "expect_column_values_to_not_be_null"
SHORT_TEXT = {"type": "expect_column_value_lengths_to_be_between", "kwargs": {"column": "text", "max_value": 20}}


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "expectations").mkdir()
    (tmp_path / "groundswell.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    return load_settings()


def expect(name, *expectations):
    Path("expectations", name).write_text(json.dumps({"expectations": expectations}))


def latest(lake, table):
    return json.loads(result_files(lake)[table][-1].read_text())


def posts(n):
    return frame([post(number, text="short", author="ann") for number in range(n)])


def test_every_row_for_people_is_seen_and_a_suite_of_the_manual_holds_publication(lake, settings, monkeypatch, capsys):
    """Every slice counts as large here, so the gates must read the staged files."""
    monkeypatch.setattr(import_module("groundswell.lake.gates.evidence"), "WHOLE_UP_TO", 2)
    monkeypatch.setattr(verdict, "BATCH_ROWS", 10)
    flood = burst(FLOOD, {20: 30, 21: 30})
    for number, each in enumerate(flood):
        each["links"] = [f"https://{'intranet' if number == 7 else 'news'}.example/flood-{number % 15}"]
    PostStore(lake).upsert(frame([*chatter(range(26), per_hour=6), *flood]))
    openings.open_by_hand(lake, "flood", "flood")
    tables = [table for name in stage_names(["seeds"]) for table in stage(name).tables]
    for table in tables:
        expect(f"{table}.json", {"type": NOT_NULL, "kwargs": {"column": contract(table).key[0]}})
    pipeline.run(request := pipeline.Request(settings, only=["seeds"]), say=lambda _: None)
    sizes = {table: n_rows for table in tables if (n_rows := read_table(lake, table).height)}
    assert min(sizes["topics"], sizes["seeds"], sizes["stories"], sizes["event_posts"]) > 2
    for table, n_rows in sizes.items():
        results = latest(lake, table)["results"]
        due = [each for each in results if table in verdict.FOR_PEOPLE or "file" in each["expectation_config"]["meta"]]
        assert {each["result"]["element_count"] for each in due} == {n_rows}, table
    of_pairs = latest(lake, "pairs")["meta"]["groundswell"]
    assert of_pairs["n_seen"] < of_pairs["n_rows"] == read_table(lake, "pairs").height

    assert Groundswell().validate("seeds")["has_passed"].to_pylist() == [True]
    Path("expectations/seeds.json").write_text(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert main(["validate", "seeds"]) == 1
    assert re.search(r"(?s)on the intranet \(seeds.json\): broken by .*intranet.example", capsys.readouterr().out)
    assert not list(lake.folder("gates").glob("*.json"))

    before = read_table(lake, "seeds")
    with pytest.raises(GateError, match=r"(?s)stopped 'seeds'.*no seed is on the intranet"):
        pipeline.run(pipeline.Request(settings, only=request.only, force=True), say=lambda _: None)
    assert read_table(lake, "seeds").equals(before)


def test_a_users_suite_sees_every_row_of_a_bulk_table_and_only_the_report_quotes_it(lake):
    distinct = {"type": "expect_column_distinct_values_to_be_in_set", "kwargs": {"column": "text", "value_set": ["x"]}}
    expect("posts.json", SHORT_TEXT, distinct)
    rows = posts(1200).with_columns(text=pl.when(id="700").then(pl.lit("a secret " * 9)).otherwise("text"))
    with pytest.raises(GateError, match=r"(?s)max_value=20.*broken by 1 row.*id=700.*a secret") as failure:
        PostStore(lake).upsert(rows)
    assert read_table(lake, "posts").is_empty()
    assert "secret" in failure.value.report.read_text()
    findings = json.loads(failure.value.report.read_text())["findings"]
    assert all("secret" not in each.partition(", such as\n")[0] for each in findings)
    assert "secret" not in json.dumps(result := latest(lake, "posts"))
    assert result["statistics"]["unsuccessful_expectations"] == 2


def test_a_suite_that_the_library_saved_runs_with_its_parameters_conditions_and_severities(lake, caplog):
    batch_definition()
    from great_expectations import ExpectationSuite, expectations
    from great_expectations.expectations.row_conditions import Column

    added = [
        expectations.ExpectColumnValuesToBeBetween(column="created_at", min_value=at(-1)),
        expectations.ExpectColumnValuesToNotBeNull(column="title", row_condition=Column("author") == "bob"),
        expectations.ExpectTableRowCountToBeBetween(max_value={"$PARAMETER": "most"}, severity="warning"),
    ]
    saved = ExpectationSuite("posts.legal", added, suite_parameters={"most": 2}).to_json_dict()
    Path("expectations/posts").mkdir()
    Path("expectations/posts/legal.json").write_text(json.dumps(saved), encoding="utf-8-sig")
    gate(lake, "posts", posts(3))
    assert re.search("expect_table_row_count.*posts/legal.json.*only a warning", caplog.text)
    assert latest(lake, "posts")["statistics"]["unsuccessful_expectations"] == 1
    with pytest.raises(GateError, match="column=title"):
        gate(lake, "posts", posts(1).with_columns(author=pl.lit("bob")))


def test_no_rows_fail_only_a_count_of_rows(lake):
    expect("seeds.json", {"type": "expect_column_mean_to_be_between", "kwargs": {"column": "rank", "min_value": 1}})
    gate(lake, "seeds", contract("seeds").empty())
    expect("seeds.json", {"type": "expect_table_row_count_to_be_between", "kwargs": {"min_value": 1}})
    with pytest.raises(GateError, match="row_count"):
        gate(lake, "seeds", contract("seeds").empty())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("post.json", "{}", "is for no table.*Did you mean 'posts'"),
        ("posts.json", '{"expectations": [}', "posts.json.*line 1"),
        ("posts.json", '{"expectations": [{"expectation_type": "x"}]}', "as in version 1"),
        ("posts.json", '{"expectations": [{"type": "expect_wonders"}]}', "expect_wonders"),
        ("posts.json", '{"expectations": [{"type": "expect_column_values_to_be_null"}]}', "column"),
    ],
)
def test_a_mistake_in_the_folder_is_named(lake, name, text, cause):
    Path("expectations", name).write_text(text)
    with pytest.raises(SettingsError, match=cause):
        gate(lake, "posts", posts(1))


def test_an_expectation_that_cannot_run_holds_whatever_its_severity(lake):
    expect("posts.json", {"type": "expect_column_values_to_be_null", "kwargs": {"column": "txt"}, "severity": "info"})
    with pytest.raises(GateError, match=r"(?s)not checked.*txt.*does not exist"):
        gate(lake, "posts", posts(1))


def test_no_expectation_stops_an_erasure_and_old_results_go(lake, settings):
    store = PostStore(lake)
    store.upsert(posts(1))
    store.upsert(frame([post(9, text="a long reply " * 9, author="bob", reply_to="0")]))
    for table in ("posts", "forgotten"):
        expect(f"{table}.json", {"type": "expect_table_row_count_to_equal", "kwargs": {"value": 99}})
    assert not forget(settings, ["ann"]).errors
    assert read_table(lake, "posts")["author"].to_list() == ["bob"]

    results = result_files(Lake.open(settings))["posts"]
    maintain(settings, at_once=True)
    assert result_files(lake)["posts"] == results
    maintain(load_settings(overrides={"gates.keep_results_for": "0s"}), at_once=True)
    assert result_files(lake)["posts"] == results[-1:] != results

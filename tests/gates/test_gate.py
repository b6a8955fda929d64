import json

import polars as pl
import pytest

from groundswell.errors import GateError, LakeError
from groundswell.lake.contracts import contract, table_names
from groundswell.lake.gates import check, evidence, gate
from groundswell.lake.gates.checks import checks_of
from groundswell.validator import fault_of
from support.posts import at, frame, post


def pairs(n):
    rows = pl.DataFrame({"tag_a": [f"a{number:06}" for number in range(n)]})
    numbers = {"n_a": 5, "n_b": 5, "n_both": 3, "correlation": 0.1, "predicted": 0.0, "shift": 0.2, "score": 0.2}
    return contract("pairs").conform(rows.with_columns(window_start=at(0), tag_b=pl.lit("b"), **numbers))


def topics(ranks):
    row = {"window_start": at(0), "label": "x", "score": 1.0, "n_posts": 3, "tags": ["x"]}
    samples = {"post_ids": ["1"], "post_sources": ["file"]}
    return contract("topics").conform(
        pl.DataFrame([row | samples | {"rank": rank, "topic_id": str(rank)} for rank in ranks])
    )


def with_fault(rows, column, value):
    planted = pl.when(pl.col("tag_a") == "a000007").then(pl.lit(value)).otherwise(column)
    return rows.with_columns(planted.cast(rows.schema[column]).alias(column))


@pytest.mark.parametrize("size", [10, 50_000])
@pytest.mark.parametrize(
    ("column", "value", "finding"),
    [
        ("n_a", 2, "n_both is at most n_a: broken by 1 row"),
        ("correlation", 1.5, "correlation is at least 0 and at most 1: broken by 1 row"),
        ("correlation", float("nan"), "correlation is never null: broken by 1 row"),
        ("score", float("inf"), "score is at least 0: broken by 1 row"),
        ("n_b", None, "n_b is never null: broken by 1 row"),
        ("tag_a", "a000003", "is unique: broken by 2 rows"),
    ],
)
def test_one_bad_row_is_found_and_named(lake, size, column, value, finding):
    with pytest.raises(GateError) as failure:
        gate(lake, "pairs", with_fault(pairs(size), column, value))
    assert finding in str(failure.value)
    assert f"tag_a={value if column == 'tag_a' else 'a000007'}" in str(failure.value)
    assert json.loads(failure.value.report.read_text())["validation"]["success"] is False


def test_sound_and_empty_tables_pass_and_leave_no_report(lake):
    gate(lake, "pairs", pairs(50_000))
    gate(lake, "pairs", pairs(0))
    gate(lake, "topics", topics([1, 2, 3]))
    gate(lake, "posts", frame([post(1, likes=-2), post(2, text=None, tags=["x"])]))
    assert not list(lake.folder("gates").glob("*.json"))


def test_large_slices_send_only_a_few_rows():
    assert evidence("pairs", pairs(50_000).with_columns(n_a=pl.col("n_a") - 4)).rows.height < 30


def test_a_gap_in_ranks_fails(lake):
    with pytest.raises(GateError, match=r"(?s)ranks have no gaps.*rank=4"):
        gate(lake, "topics", topics([1, 2, 4]))


def test_a_rule_is_judged_within_each_slice_whether_that_is_shown_whole_or_not(lake):
    with pytest.raises(GateError, match="ranks have no gaps: broken by 1 row"):
        check(lake, "topics", [evidence("topics", topics(ranks)) for ranks in ([1, 2], [3])], list)
    small, large = (evidence("pairs", with_fault(pairs(size), "n_a", 2)) for size in (10, 5_000))
    for slices in ([small, evidence("pairs", pairs(5_000))], [evidence("pairs", pairs(10)), large]):
        with pytest.raises(GateError, match="n_both is at most n_a: broken by 1 row"):
            check(lake, "pairs", slices, list)


def test_a_missing_list_fails(lake):
    with pytest.raises(GateError, match="tags is never null: broken by 1 row"):
        gate(lake, "topics", topics([1, 2]).with_columns(tags=pl.when(rank=1).then("tags")))


def test_a_wrong_schema_fails_even_with_no_rows(lake):
    with pytest.raises(GateError, match="n_a is String, not Int64; n_b is missing"):
        gate(lake, "pairs", pairs(0).cast({"n_a": pl.String}).drop("n_b"))


def test_a_key_may_recur_in_another_slice_but_cannot_hide_a_fault(lake):
    sound, faulty = (evidence("posts", frame([post(1, latitude=latitude)])) for latitude in (1.0, 999.0))
    check(lake, "posts", [sound, sound], list)
    with pytest.raises(GateError, match="latitude"):
        check(lake, "posts", [sound, faulty, sound], list)


def test_a_table_without_a_contract_is_an_error(lake):
    with pytest.raises(LakeError, match="Did you mean 'pairs'"):
        gate(lake, "pears", pairs(1))


@pytest.mark.parametrize("table", table_names())
def test_every_contract_gives_a_suite_and_a_schema(table):
    terms = contract(table)
    assert fault_of(json.dumps([each.configuration for each in checks_of(table)])) is None
    assert evidence(table, terms.empty()).schema_faults == []
    assert terms.arrow_schema.names == list(terms.columns)

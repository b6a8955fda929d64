import json
from datetime import timedelta

import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from groundswell.curation import exports
from groundswell.curation.exports.urgency import crawl_frequency, with_urgency
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from support.exporting import START, contents, listed, night, page, rows_of
from support.lookups import lookup_row

A, B, C, D, E = map(page, "abcde")
DAY = timedelta(days=1)
NOW = START + 30 * DAY
CHECK = {"url": A, "domain": "a.example", "state": "alive", "n_checks": 2, "n_changes": 0, "checked_at": NOW}
CHANGED = CHECK | {"n_changes": 1, "changed_at": NOW - DAY}
ARCHIVED = {"url": A, "state": "archived", "captured_at": START + DAY}


def urgency(lookup=None, capture=None, checks=(), vanishing=0.0):
    seeds = pl.DataFrame({"collection": "flood", "url": A, "domain": "a.example", "since": START})
    tables = {"archive_lookups": [lookup], "captures": [capture], "seed_checks": checks}
    evidence = [contract(name).frame(list(filter(None, rows))) for name, rows in tables.items()]
    row = with_urgency(seeds, *evidence, {"flood": vanishing}, NOW).row(0, named=True)
    return row["urgency"], "; ".join(row["urgency_reasons"])


def test_each_urgency_has_its_reason():
    absent, dead = {"url": A, "state": "not_archived"}, [CHECK | {"url": url, "state": "gone"} for url in (B, C)]
    assert urgency(absent) == (0.5, "Not archived")
    assert urgency() == urgency(absent | {"state": "unknown"}) == (0.3, "Not known to be archived")
    assert urgency(ARCHIVED | {"captured_at": START - DAY}) == urgency()
    assert urgency(ARCHIVED) == urgency(absent, ARCHIVED | {"state": "captured"}) == (0.1, "Archived on 2020-01-02")
    assert urgency(capture={"url": A, "state": "missed"}) == (0.5, "Missed by the last crawl")
    assert urgency(ARCHIVED, checks=[CHANGED]) == (0.75, "Changed since it was archived; Changing: last on 2020-01-30")
    assert urgency(absent, vanishing=0.4) == (
        0.7,
        "Not archived; Vanishing fast: 40% of the collection's search results are gone a day later",
    )
    assert urgency(absent, checks=dead) == (
        1,
        "Not archived; Vanishing fast: 100% of its site's checked pages are gone",
    )
    assert urgency(absent, checks=[CHECK | {"state": "gone"}]) == (0, "Gone when last checked")


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_page_that_is_not_archived_comes_before_any_that_is(one, other):
    assert (
        1 >= urgency({"url": A, "state": "not_archived"}, vanishing=one)[0] > urgency(ARCHIVED, vanishing=other)[0] > 0
    )


@pytest.mark.parametrize(
    ("age", "changes", "vanishing", "frequency"),
    [
        (1, 0, 0, "daily"),
        (20, 0, 0, "monthly"),
        (20, 0, 0.01, "weekly"),
        (20, 0, 0.9, "daily"),
        (20, 1, 0, "daily"),
        (20, 6, 0, "twice_daily"),
    ],
)
def test_a_collection_is_crawled_as_often_as_it_turns_over(age, changes, vanishing, frequency):
    seeds = pl.DataFrame({"url": A, "created_at": NOW - age * DAY})
    checks = contract("seed_checks").frame([CHECK | {"n_changes": changes, "watched_since": NOW - 10 * DAY}])
    assert crawl_frequency(seeds, checks, vanishing, NOW)[0] == frequency


def test_urgency_orders_what_the_ranking_chose_and_a_rebuild_ignores_later_news(archive):
    lookups = StoreTable(archive.lake, "archive_lookups")
    states = {A: "archived", D: "archived", C: "not_archived", E: "not_archived"}
    lookups.upsert([lookup_row(url, state, START + DAY) for url, state in states.items()])
    archive.rank(A, B, C, D, E).rank(page("f"), collection="fire", end=START).decide("pin", D)
    folder = archive.export(1, max_per_collection=4)
    assert listed(folder) == listed(folder / "delta") == [D, C, page("f"), B, A]
    own = folder / "collections/flood"
    assert [(row["position"], row["rank"]) for row in rows_of(own / "seeds.csv")] == [
        ("1", "4"),
        ("2", "3"),
        ("3", "2"),
        ("4", "1"),
    ]
    known = json.loads((folder / "manifest.json").read_text())["collections"]
    assert {name: each["crawl_frequency"] for name, each in known.items()} == {"fire": "once", "flood": "daily"}
    assert yaml.safe_load((own / "brozzler.yaml").read_text())["seeds"][0]["metadata"]["crawl_frequency"] == "daily"
    before = contents(folder)
    lookups.upsert([lookup_row(C, "archived", START + DAY)])
    assert contents(exports.rebuild(archive.settings, night(1)).folder) == before

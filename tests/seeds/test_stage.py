import json
import pickle
import sys
from dataclasses import replace
from datetime import timedelta
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark import cloudpickle

from groundswell.app.cli.main import main
from groundswell.config.seeds import SeedSettings
from groundswell.errors import GateError
from groundswell.lake import gates
from groundswell.lake.contracts import contract
from groundswell.lake.files import replacing
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import read_current, read_table
from groundswell.lake.results import ResultTable
from groundswell.lake.streams import Stream
from groundswell.runtime import publishing
from groundswell.runtime.engines import LocalEngine, open_engine
from groundswell.stages.collections.state import collections_file
from groundswell.stages.registry import stage
from groundswell.stages.seeds.method import lists
from groundswell.times import ALL_TIME, Period
from support.collecting import prose
from support.seeds import ARTICLE, HEADLINE, ORIGINAL, OTHERS, QUERY, START, flood_links, link

NEXT_DAY = START + timedelta(days=1)


def save(table, rows, path):
    with replacing(path) as draft:
        contract(table).conform(rows).write_parquet(draft)


def put_candidates(lake, name, day, rows):
    rows = pl.DataFrame(rows, infer_schema_length=None).with_columns(collection=pl.lit(name), date=day)
    save("candidates", rows, ResultTable(lake, "candidates").partition(day.date(), name))


def put_collections(lake, **queries):
    save("collections", pl.DataFrame({"collection": list(queries), "query": queries.values()}), collections_file(lake))


def run(stream, period=ALL_TIME, engine="local"):
    return stage("seeds").advance(stream, period, open_engine(engine, stream.settings))


def reasons(stream):
    return [(work.start.day, work.reason) for work in stage("seeds").pending(stream, ALL_TIME)]


@pytest.fixture
def stream(lake, settings):
    put_collections(lake, flood=QUERY, cup="cup final")
    put_candidates(lake, "flood", START, flood_links()[:2])
    put_candidates(lake, "flood", NEXT_DAY, [*flood_links(), link("https://gone.example/", rejected="not found")])
    put_candidates(lake, "cup", START, flood_links())
    return Stream.open(settings)


def test_an_excluded_link_is_a_seed_only_if_a_member_posted_it(stream):
    put_collections(stream.lake, flood=QUERY, cup="jaguar -car")
    rows = [
        link("https://a.example/car", "Jaguar", origins=["search"], n_posts=0),
        link("https://b.example/car", "Jaguar", origins=["post"], n_posts=1),
        link("https://c.example/cub", "Jaguar", origins=["search"], n_posts=0),
    ]
    put_candidates(stream.lake, "cup", START, rows)
    run(stream)
    [seeds] = read_current(stream.lake, "seeds", "cup")
    assert seeds["rank", "domain"].rows() == [(1, "c.example"), (2, "b.example")]


def test_each_collection_is_ranked_for_its_own_query(stream):
    assert run(stream) == "Seeds: the gate passed; ranked 10 seeds in 2 collections."
    cup, flood = read_current(stream.lake, "seeds")
    assert (cup["domain"][0], flood["domain"][-1] in ("sport.example", "food.example")) == ("sport.example", True)
    assert flood["date"].to_list() == [NEXT_DAY.date()] * 5
    assert Ledger(stream.lake, "seeds").read()["state", "n_seeds"].rows() == [("done", 7), ("done", 5)]


def test_only_what_changed_is_ranked_again(stream):
    run(stream, Period(end=NEXT_DAY))
    assert reasons(stream) == [(2, "flood: not computed")]
    run(stream)
    put_candidates(stream.lake, "cup", START, flood_links())
    assert run(stream) == "Seeds: nothing to compute."

    put_candidates(stream.lake, "cup", START, flood_links()[1:])
    put_collections(stream.lake, flood="lagos", cup="cup final")
    assert reasons(stream) == [(1, "cup: candidates changed"), *((day, "flood: collection changed") for day in (1, 2))]
    run(stream)
    assert reasons(stream) == []
    other = replace(stream, settings=stream.settings.model_copy(update={"seeds": SeedSettings(method="norm")}))
    assert [reason for _, reason in reasons(other)] == ["cup: settings changed", *["flood: settings changed"] * 2]


def test_a_past_day_has_the_same_rows_whenever_it_was_first_ranked(stream):
    run(stream)
    before = read_table(stream.lake, "seeds")
    grown = read_table(stream.lake, "collections").with_columns(reference_text=pl.lit(ARTICLE))
    save("collections", grown, collections_file(stream.lake))
    run(stream)
    after = read_table(stream.lake, "seeds")
    run(replace(stream, forced=ALL_TIME))
    assert_frame_equal(after, read_table(stream.lake, "seeds"))
    assert (before["qp_relevance"] != after["qp_relevance"]).any()


def test_seeds_go_when_their_candidates_go_or_are_all_rejected(stream):
    run(stream)
    ResultTable(stream.lake, "candidates").partition(START.date(), "cup").unlink()
    put_candidates(stream.lake, "flood", NEXT_DAY, [link(ORIGINAL, rejected="not found")])
    run(stream)
    assert pl.concat(read_current(stream.lake, "seeds")).is_empty()
    assert reasons(stream) == []


def test_a_failed_gate_publishes_nothing(stream):
    run(stream)
    before = read_table(stream.lake, "seeds")
    put_candidates(stream.lake, "flood", NEXT_DAY, flood_links()[:3])
    put_candidates(stream.lake, "cup", START, [link(ORIGINAL), link(ORIGINAL)])
    with pytest.raises(GateError, match="is unique"):
        run(stream)
    assert read_table(stream.lake, "seeds").equals(before)
    assert set(Ledger(stream.lake, "seeds").read()["state"]) == {"failed"}
    assert len(reasons(stream)) == 2


def varied_links(seed, size):
    """Simulated: with copies, spam, pages, other languages, and counts that are often unknown."""
    rng = Random(seed)
    texts = [HEADLINE, *OTHERS.values(), f"{QUERY} " * 5, "#LagosFlood car", "Översvämningarna i Köln har förstört hus"]
    urls = [
        f"https://site{rng.randrange(9)}.example/{number:03}/{rng.choice(['river', 'soup'])}" for number in range(size)
    ]
    return [
        link(url, f"{rng.choice(texts)} {prose(seed + place, rng.randrange(3))}", rng.randrange(90))
        | {"likes": rng.choice([None, place]), "n_domain_matches": rng.randrange(7), "n_domain_pages": 7}
        | {"page_text": rng.choice([None, None, ARTICLE]), "n_posts": rng.randrange(2), "search_rank": place + 1}
        | {"duplicate_of": urls[0] if place == size - 3 else None, "rejected": "gone" if place % 11 == 5 else None}
        for place, url in enumerate(sorted(urls))
    ]


def run_again(stream, **options):
    before = read_table(stream.lake, "seeds")
    for path in stream.lake.folder("tables", "seeds").glob("*/*.parquet"):
        path.unlink()
    run(stream, **options)
    return before, read_table(stream.lake, "seeds")


def test_a_list_has_the_same_rows_alone_and_among_others(stream):
    queries = {"a": f"{QUERY} -car", "b": "koeln hus OR soup", "c": '"river flood" 2024', "d": "final", "e": "flood"}
    put_collections(stream.lake, **queries)
    for seed, (name, size) in enumerate(zip(queries, [30, 25, 12, 1, 2], strict=True)):
        put_candidates(stream.lake, name, START, varied_links(seed, size))
    days = [each for each in stage("seeds").partitions(stream) if each.name in queries]
    for each, together in zip(days, stage("seeds").outputs(stream, days), strict=True):
        [alone] = stage("seeds").outputs(stream, [each])
        assert together["seeds"].height
        assert_frame_equal(alone["seeds"], together["seeds"], check_exact=True)


def test_a_large_list_is_ranked_and_gated_in_parts(stream, monkeypatch):
    put_collections(stream.lake, flood=f"{QUERY} -car", cup="cup final")
    put_candidates(stream.lake, "flood", NEXT_DAY, rows := varied_links(0, 40))
    run(stream)
    monkeypatch.setattr(lists, "SHARD_ROWS", 15)
    monkeypatch.setattr(sys.modules[gates.evidence.__module__], "PART_ROWS", 15)
    monkeypatch.setattr(publishing, "LARGEST_HELD_BYTES", 0)
    whole, in_shards = run_again(stream)
    assert whole["duplicate_of"].count() > 3
    assert_frame_equal(in_shards, whole, rel_tol=1e-12)

    def far_away(_, work, tasks, label):
        """As on Spark, a task gets a copy of its input and hands back a copy. Real rounds would take too long."""
        return [
            pickle.loads(pickle.dumps(own(task)))
            for own, task in pickle.loads(cloudpickle.dumps([(work, task) for task in tasks]))
        ]

    monkeypatch.setattr(LocalEngine, "map", far_away)
    assert_frame_equal(*run_again(stream), check_exact=True)

    seeds = whole.filter(collection="flood", date=NEXT_DAY.date())
    assert seeds.height < len(rows)
    faulty = {"is unique": pl.concat([seeds, seeds[0]]), "ranks have no gaps": seeds[1:]}
    for check, rows in faulty.items():
        with pytest.raises(GateError, match=check):
            gates.check(stream.lake, "seeds", [gates.evidence_of_large("seeds", rows.lazy())], list)


@pytest.mark.spark
def test_spark_gives_the_same_rows(stream):
    run(stream)
    assert_frame_equal(*run_again(stream, engine="spark"), check_exact=True)


def test_show_prints_the_current_ranking_unless_a_range_is_given(stream, capsys):
    def shown(*options):
        assert main(["show", "seeds", "--format", "jsonl", *options]) == 0
        return [(row["collection"], row["date"][8:10]) for row in map(json.loads, capsys.readouterr().out.splitlines())]

    run(stream)
    assert shown() == [("cup", "01")] * 5 + [("flood", "02")] * 5
    assert shown("--collection", "flood") == [("flood", "02")] * 5
    assert shown("--collection", "flood", "--to", "2024-05-02") == [("flood", "01")] * 2
    assert main(["show", "seeds", "--collection", "floood"]) == 1
    assert "Did you mean 'flood'?" in capsys.readouterr().err


def test_posts_become_seeds_that_point_back_at_them_and_name_no_author(tmp_path, capsys):
    texts = [f"{HEADLINE} {ORIGINAL}?utm_source=x", *(f"{text} {url}" for url, text in OTHERS.items())]
    posts = pl.DataFrame({"text": texts}).with_row_index("id").with_columns(created_at=START, author=pl.lit("ada77"))
    posts.write_csv(tmp_path / "posts.csv")
    for command in (["ingest", "posts.csv"], ["collect", "flood", "--query", "lagos"], ["run", "--only", "seeds"]):
        assert main(command) == 0
    capsys.readouterr()
    main(["show", "seeds", "--format", "jsonl"])
    out = capsys.readouterr().out
    assert {row["url"]: row["post_ids"] for row in map(json.loads, out.splitlines())}[ORIGINAL] == ["0"]
    assert "ada77" not in out

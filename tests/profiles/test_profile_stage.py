import json
import random
from datetime import timedelta

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.errors import GateError
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable, write_slice
from groundswell.lake.streams import Stream
from groundswell.runtime import batches
from groundswell.runtime.engines import open_engine
from groundswell.stages.profiles import stage
from groundswell.stages.profiles.method import links
from groundswell.stages.seeds.stage import STAGE as SEEDS
from groundswell.times import ALL_TIME, Period
from support.lookups import lookup_row
from support.seeds import ARTICLE, START

NEXT_DAY = START + timedelta(days=1)
A, B, C, D = "https://a.example/1", "https://a.example/2", "https://c.example/", "https://d.example/"
POSTED = {"n_posts": 1, "created_at": START}
FLOOD = [
    {"url": A, "page_text": ARTICLE, "post_classes": ["P1A1", "PnA1"], "is_micro_collection": True, "search_rank": 1}
    | {"published_at": START - timedelta(days=2), **POSTED},
    {"url": B, "page_text": "Ten quick soups.", "post_classes": ["PnA1"], "is_micro_collection": True}
    | {"published_at": START - timedelta(days=90), **POSTED},
    {"url": C, "page_text": ARTICLE, "n_posts": 0, "search_rank": 2},
    {"url": D, "post_classes": ["P1An"], "n_posts": 0},
    {"url": "https://gone.example/", "rejected": "not found", **POSTED},
]


TABLES = ("post_classes", "profile_counts", "profiles")


def rank(stream, name, day, rows):
    rows = pl.DataFrame(rows).with_columns(collection=pl.lit(name), date=day)
    write_slice(
        contract("candidates").conform(rows), ResultTable(stream.lake, "candidates").partition(day.date(), name)
    )
    SEEDS.advance(stream, ALL_TIME, open_engine("local", stream.settings))


def run(stream, period=ALL_TIME, engine="local"):
    return stage.STAGE.advance(stream, period, open_engine(engine, stream.settings))


def reasons(stream):
    return [(work.start.day, work.reason) for work in stage.STAGE.pending(stream, ALL_TIME)]


def published(stream):
    return [read_table(stream.lake, table).rows() for table in TABLES]


@pytest.fixture
def stream(lake, settings):
    stream = Stream.open(settings)
    rank(stream, "flood", START, FLOOD)
    return stream


def test_the_seeds_are_described_as_a_whole_and_by_post_class(stream):
    assert run(stream) == "Profiles: the gate passed; described 1 collection."
    profile = read_table(stream.lake, "profiles")
    assert profile["n_links", "n_pages", "posted_share", "archived_share"].rows() == [(4, 3, 0.5, None)]
    assert read_table(stream.lake, "post_classes").drop("collection", "date").rows() == [
        ("P1A1", 1, 1, 1, 2, None, 1),
        ("P1An", 1, 0, None, None, None, 0),
        ("PnA1", 2, 2, 0.5, 2, 0, 0.5),
        ("all", 4, 3, 0.666667, 2, 0.666667, 1),
        ("micro", 2, 2, 0.5, 2, 0, 0.5),
        ("search", 2, 2, 1, 2, 1, 1),
    ]
    assert Ledger(stream.lake, "profiles").read()["window_start", "state"].rows() == [(START, "done")]


def test_lookups_outdate_only_the_latest_day_and_gone_seeds_take_their_profile(stream):
    rank(stream, "flood", NEXT_DAY, FLOOD[:3])
    run(stream, Period(end=NEXT_DAY))
    assert reasons(stream) == [(2, "flood: not computed")]
    run(stream)
    assert run(stream) == "Profiles: nothing to compute."

    lookups = [lookup_row(url, state, START) for url, state in {A: "archived", B: "not_archived", C: "unknown"}.items()]
    StoreTable(stream.lake, "archive_lookups").upsert(lookups)
    assert reasons(stream) == [(2, "flood: lookups changed")]
    run(stream)
    assert read_table(stream.lake, "profiles")["archived_share", "n_looked_up"].rows() == [(None, 0), (0.5, 2)]

    ResultTable(stream.lake, "candidates").partition(START.date(), "flood").unlink()
    rank(stream, "flood", NEXT_DAY, [FLOOD[-1]])
    assert reasons(stream) == [(2, "flood: seeds changed"), (1, "flood: to be removed")]
    run(stream)
    assert read_table(stream.lake, "profiles")["date", "n_links", "social_share"].rows() == [(NEXT_DAY.date(), 0, None)]
    assert published(stream)[:2] == [[], []]


def test_a_long_page_is_read_to_its_end(stream):
    texts = [f"{letter * 4_000}. Harbour Bridge." for letter in "xy"]
    pages = {"url": [A, B], "text": texts, "status": 200, "fetched_at": START, "checked_at": START}
    StoreTable(stream.lake, "pages").upsert(pl.DataFrame(pages))
    rank(stream, "flood", START, {"url": [A, B], "page_text": [text[:4_000] for text in texts]})
    run(stream)
    assert read_table(stream.lake, "profiles")["top_ngrams"].to_list() == [["harbour bridge"]]


def simulate(lake, seed, texts, sizes):
    """Collections that share links and pages, with hosts, classes and dates of all kinds."""
    rng = random.Random(seed)
    hosts = ["www.a.example", "a.example", "b.a.example", "x.com", "t.co", *(f"h{n}.example" for n in range(12))]
    for number, size in enumerate(sizes):
        days = [None, START.replace(year=1970, month=1, day=1), *(START - timedelta(hours=n**3) for n in range(9))]
        days = days[:2] if number % 4 == 1 else days
        rows = [
            {
                "url": f"https://{rng.choice(hosts)}/{n // 2}?{n}",
                "page_text": rng.choice([None, "!", *texts]) if number % 3 else None,
                "title": rng.choice([None, "A flood"]),
                **{name: rng.choice(days) for name in ("created_at", "published_at")},
                **{name: rng.choice([None, 0, 1]) for name in ("n_posts", "search_rank", "is_micro_collection")},
                "post_classes": rng.choice([None, ["P1A1"], ["P1An", "PnAn"], ["P1A1", "PnA1"]]),
                "qp_relevance": rng.choice([None, 0.0, 0.9]),
            }
            for n in range(size + 1)
        ]
        for table, own in {"candidates": rows, "seeds": rows[1:]}.items():
            path = ResultTable(lake, table).partition(START.date() + timedelta(days=number % 2), f"c{number // 2}")
            write_slice(contract(table).conform(pl.DataFrame(own, infer_schema_length=None)), path)


@pytest.mark.parametrize("most_bytes", [2_000, 10**6])
def test_a_profile_does_not_depend_on_its_batch_or_on_parts(lake, settings, monkeypatch, most_bytes):
    texts = [f"{ARTICLE[n * 20 :]} Red Cross came on May {n}, and Anna Berg{n % 3} yesterday." for n in range(1, 9)]
    simulate(lake, 1, texts, [9, 5, 30, 0, 12, 1])
    monkeypatch.setattr(links, "MOST_TEXT_BYTES", most_bytes)
    stream = Stream.open(settings)
    batch = list(stage.STAGE.partitions(stream))

    def outputs():
        return [{table: rows.to_dicts() for table, rows in each.items()} for each in stage.STAGE.outputs(stream, batch)]

    together = outputs()
    monkeypatch.setattr(batches, "BATCH_BYTES", 0)
    monkeypatch.setattr(batches, "PART_ROWS", 11)
    assert outputs() == together
    n_pages = [each["profiles"][0]["n_pages"] for each in together]
    assert (3 < max(n_pages) < 15) == (most_bytes == 2_000)


def test_a_failed_gate_publishes_none_of_the_tables(stream, monkeypatch):
    by_post_class = stage.by_post_class
    monkeypatch.setattr(stage, "by_post_class", lambda *given: by_post_class(*given).with_columns(precision=2.0))
    with pytest.raises(GateError, match="post_classes"):
        run(stream)
    assert published(stream) == [[], [], []]
    assert Ledger(stream.lake, "profiles").read()["state"].to_list() == ["failed"]


@pytest.mark.spark
def test_spark_gives_the_same_rows(stream):
    run(stream)
    local = published(stream)
    for path in (path for table in TABLES for path in ResultTable(stream.lake, table).files()):
        path.unlink()
    run(stream, engine="spark")
    assert published(stream) == local


def test_the_command_compares_a_collection_with_a_file_published_or_not(stream, tmp_path, capsys):
    def printed(*arguments):
        assert main(["profile", *arguments, "--format", "jsonl"]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    (tmp_path / "theirs.txt").write_text(f"{A}\n{B}\n{C}\n{D}\n")
    before = printed()
    run(stream)
    assert printed("flood") == before
    assert printed("flood", "theirs.txt", "--show", "distances") == [
        {"collection": "flood", "other": "theirs.txt", "distance": 0, "n_compared": 4}
    ]
    assert len(printed("flood", "--show", "classes")) == 6

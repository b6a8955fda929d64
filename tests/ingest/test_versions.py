"""A row under a known id is an edit, a poorer copy or another post. None of them may lose anything."""

import json
import random
from pathlib import Path

import polars as pl
import pytest

from groundswell.errors import InputError
from groundswell.ingest import chunks, ingest
from groundswell.lake.posts import PostStore
from support.collecting import quick_gates  # noqa: F401
from support.ingesting import read

T, LATER, DAY = "2024-03-14T10:05:07Z", "2024-03-15T11:00:09Z", "2024-03-14"
FLOOD, VOTE = "river floods the old town", "polls open in tight election"


def table(name, *rows):
    pl.DataFrame(rows, infer_schema_length=None).write_csv(name)
    return name


def stored(lake, *columns):
    return PostStore(lake).scan().sort("id", "source").select(columns).collect().rows()


@pytest.mark.parametrize(
    ("n_rows", "first", "second"),
    [
        (1, {"date": DAY}, {"date": DAY}),
        (1, {"date": T, "author": "ann"}, {"date": LATER, "author": "ann"}),
        (1, {"date": T, "author": "ann"}, {"date": T, "author": "bob"}),
        (1, {"date": T, "platform": "forum"}, {"date": LATER, "platform": "forum"}),
        (1, {"date": T, "author": "ann"}, {"date": LATER, "author": "bob", "text": "river floods the new town"}),
        (1, {"date": DAY, "text": "川が氾濫した"}, {"date": DAY, "text": "選挙始まる"}),
        (3, {"date": T, "author": "ann"}, {"date": T, "author": "ann"}),
        (3, {"date": T}, {"date": LATER, "text": "river floods the new town"}),
    ],
)
def test_another_post_under_a_known_id_is_refused(settings, lake, n_rows, first, second):
    a = table("a.csv", *({"id": f"post_{n}", "text": FLOOD} | first for n in range(n_rows)))
    b = table("b.csv", *({"id": f"post_{n}", "text": VOTE} | second for n in range(n_rows)))
    with pytest.raises(InputError, match=r"b\.csv are not unique: post_0 .*a\.csv"):
        ingest([a, b], settings)
    ingest(a, settings)
    with pytest.raises(InputError, match=r"in the lake.*--map id="):
        ingest(b, settings)
    assert stored(lake, "text") == [(first.get("text", FLOOD),)] * n_rows


def test_the_user_settles_what_shared_ids_mean(settings):
    ingest(table("a.csv", {"id": 1, "date": DAY, "text": FLOOD}), settings)
    other = table("b.csv", {"id": 1, "date": DAY, "text": VOTE})
    assert ingest(other, settings, mapping={"id": ""}).added == 1
    assert ingest(other, settings, mapping={"id": "id"}).edited == 1


def test_edits_pass_and_a_rewriting_is_told(settings):
    post = {"id": 1, "date": T, "author": "ann", "text": FLOOD}
    ingest(table("a.csv", post), settings)
    post |= {"text": VOTE}
    assert "replaced most of a post's words: 1" in ingest(table("a.csv", post), settings).describe()
    for edit in ({"author": "anna"}, {"date": DAY, "text": f"{VOTE} today"}, {"text": "polls close in tight election"}):
        summary = ingest(table("a.csv", post := post | edit), settings)
        assert (summary.edited, summary.notes) == (1, {})


FULL = {
    "title": "Flood",
    "author": "ann",
    "url": "https://forum.example/1",
    "tags": "rain",
    "links": "https://news.example/flood",
    "mentions": "cy",
    "reply_to": "0",
    "language": "en",
    "likes": "3",
    "author_location": "Oslo",
    "latitude": "59.9",
}
BARE = {"date": T, "text": "See https://t.co/abc @bob"}


@pytest.mark.parametrize("chunk_rows", [None, 1, 100])
def test_copies_with_fewer_columns_add_up_in_any_order(settings, lake, monkeypatch, chunk_rows):
    chance, names = random.Random(chunk_rows or 0), list(FULL)
    chance.shuffle(names)
    parts = [names[:4], names[4:8], names[8:], [], chance.sample(names, 5)]
    chance.shuffle(parts)
    files = [table(f"{n}.csv", BARE | {"id": 1} | {name: FULL[name] for name in part}) for n, part in enumerate(parts)]
    monkeypatch.setattr(chunks, "CHUNK_ROWS", chunk_rows or 100)
    for given in [files] if chunk_rows else files:
        ingest(given, settings)
    ingest(table("full.csv", BARE | FULL | {"id": 2}), settings)
    pieced, whole = stored(lake, *FULL)
    assert pieced == whole
    assert None not in whole
    assert ingest(table("bare.csv", BARE | {"id": 2}), settings).unchanged == 1


def test_an_empty_cell_takes_away_a_place_but_not_the_author(settings, lake):
    ingest(table("a.csv", BARE | FULL | {"id": 1}), settings)
    ingest(table("b.csv", {"id": 1, "date": T, "text": "See", "author": None, "latitude": None}), settings)
    assert stored(lake, "author", "latitude", "title", "links") == [("ann", None, "Flood", None)]


def test_a_tweet_without_its_expansions_keeps_its_author(settings, lake):
    tweet = {"id": "7", "author_id": "70", "created_at": T, "text": FLOOD, "edit_history_tweet_ids": ["7"]}
    Path("full.json").write_text(json.dumps(tweet | {"lang": "en", "author": {"id": "70", "username": "ann"}}))
    Path("bare.json").write_text(json.dumps(tweet))
    assert [ingest(name, settings).unchanged for name in ("full.json", "bare.json")] == [0, 1]
    assert stored(lake, "author", "url", "language") == [("ann", "https://twitter.com/ann/status/7", "en")]


IDS = ["325208201740029952", "325208201740029953", "325301650791215106", "325301650791315177"]


@pytest.mark.parametrize("rounded", [lambda whole: whole[:15] + "000", lambda whole: f"{int(whole):.2E}"])
@pytest.mark.parametrize("order", [["whole", "sheet"], ["sheet", "whole", "sheet"], [["sheet", "whole"]]])
def test_rounded_ids_neither_merge_nor_double_posts(settings, lake, rounded, order):
    table("whole", *({"id": whole, "date": T, "text": f"report {whole[-3:]}"} for whole in IDS))
    sheet = ({"id": rounded(whole), "date": T[:16], "text": f"report {whole[-3:]}", "tags": "seen"} for whole in IDS)
    table("sheet", *sheet)
    assert sum(ingest(name, settings).added for name in order) == 4
    assert stored(lake, "id", "tags") == [(whole, ["seen"]) for whole in IDS]
    assert {time.second for (time,) in stored(lake, "created_at")} == {7}


@pytest.mark.parametrize(
    "ids", [[IDS[0][:15] + "000"], [IDS[0][:15] + "000", *IDS], ["1700000000123000000", "1700000000124000000"]]
)
def test_ids_that_only_look_round_stay(ids):
    assert read("id,date,text\n" + "".join(f"{each},{T},a\n" for each in ids))["id"] == ids


def test_a_post_is_stored_once_with_and_without_its_source(settings, lake):
    ingest(table("a.csv", *({"id": n, "date": T, "text": FLOOD, "platform": "forum"} for n in (1, 2))), settings)
    summary = ingest(table("b.csv", {"id": 1, "date": T, "text": FLOOD}, {"id": 2, "date": T, "text": VOTE}), settings)
    assert (summary.added, stored(lake, "id", "source")) == (1, [("1", "forum"), ("2", "file"), ("2", "forum")])


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Q&amp;A &lt;3 &#8220;now&#x201D; & then", "Q&A <3 “now” & then"),
        ("&amp;lt; AT&T; ?a=1&copy=2 &notit;", "&lt; AT&T; ?a=1&copy=2 &notit;"),
        ("<p>1 &lt; 2</p>", "<p>1 &lt; 2</p>"),
    ],
)
def test_escapes_in_a_table_are_read_once(written, plain):
    found = read(Path(table("a.csv", {"date": T, "title": written, "text": written})))
    assert (found["title"], found["text"]) == ([plain], [plain])


def test_reading_escapes_changes_no_derived_id():
    assert read(f"date,text\n{T},Q&amp;A\n")["id"] == ["1481c9467314a8dd9cf12585"]

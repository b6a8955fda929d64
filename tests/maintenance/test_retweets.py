"""A retweet holds its original's words, so it goes when they must."""

import json
from pathlib import Path

import pytest

from groundswell.ingest import ingest
from groundswell.lake.posts import PostStore
from groundswell.ops.maintenance import forget, lift
from support.disk import holding


def tweet(post_id, name, text, **more):
    return {"id_str": post_id, "created_at": "2024-03-14T10:00:00Z", "user": {"screen_name": name}, "text": text} | more


ORIGINAL = tweet("1", "ann", "zqsecret")
FILES = {
    "original": [ORIGINAL],
    "others": [
        tweet("2", "bob", "RT @ann: zqsecret", retweeted_status=ORIGINAL),
        tweet("3", "cy", "RT @ann: zqsecret", referenced_tweets=[{"type": "retweeted", "id": "1"}]),
        tweet("4", "di", "@ann well said", referenced_tweets=[{"type": "quoted", "id": "1"}]),
        tweet("5", "ed", "RT @di: @ann well said", referenced_tweets=[{"type": "retweeted", "id": "4"}]),
    ],
    "deletion": [{"delete": {"status": {"id_str": "1"}}}],
}


@pytest.fixture(autouse=True)
def files():
    for name, records in FILES.items():
        Path(name).write_text("\n".join(map(json.dumps, records)))


def ids(lake):
    return sorted(PostStore(lake).scan().collect()["id"])


@pytest.mark.parametrize("order", [["original", "others", "deletion", "others"], ["deletion", "others"]])
def test_retweets_go_with_a_deleted_tweet(settings, lake, order):
    for name in order:
        ingest(name, settings)
    assert ids(lake) == ["4", "5"]


def test_retweets_go_with_a_forgotten_author_whose_tweet_was_never_stored(settings, lake):
    ingest("others", settings)
    forget(settings, "Ann")
    assert ingest("others", settings).suppressed == 2
    assert ingest("others", settings.model_copy(update={"stream": "new"})).suppressed == 2
    assert (ids(lake), holding(lake.root, "zqsecret")) == (["4", "5"], {"zqsecret": set()})
    lift(settings, "ann")
    assert ingest("others", settings).added == 2


LONG = "1622000000000000010"
SHEET = f"""id,created_at,author,author_id,text,retweeted_status.id,in_reply_to_status_id
{LONG},2024-03-14T10:00:00Z,ann,70,zqsecret,,
1622000000000000011,2024-03-14T10:01:00Z,bob,71,zqsecret,{LONG},
1622000000000000012,2024-03-14T10:02:00Z,cy,72,RT @Ann: zqsecret,,
1622000000000000013,2024-03-14T10:03:00Z,di,73,@ann well said,,{LONG}
"""
AT = {"event_at": "2024-04-01T00:00:00.000Z"}
NOTICES = [
    {"delete": {"status": {"id_str": LONG}}},
    {"data": {"drop": {"tweet": {"id": LONG}, **AT}}},
    {"data": {"tweet_edit": {"edit_tweet_ids": [LONG, "1622000000000000099"], **AT}}},
    {"user_delete": {"id": 70, "timestamp_ms": "1712000000000"}},
    {"data": {"user_protect": {"user": {"id": "70"}, **AT}}},
    {"id": "70", "action": "delete", "created_at": "2012-01-01T00:00:00.000Z", "reason": "suspended"},
]


def authors(lake):
    return sorted(PostStore(lake).scan().collect()["author"])


@pytest.mark.parametrize("notice", NOTICES)
def test_a_notice_reaches_the_tweets_of_a_table(settings, lake, notice):
    Path("sheet").write_text(SHEET)
    Path("notice").write_text(json.dumps(notice))
    ingest("sheet", settings)
    assert ingest("notice", settings).deleted == 3
    assert (ingest("sheet", settings).suppressed, authors(lake)) == (3, ["di"])


@pytest.mark.parametrize("notice", NOTICES[3:])
def test_an_account_is_gone_even_if_its_notice_comes_first(settings, lake, notice):
    own = tweet("1", "ann", "zqsecret") | {"user": {"id": 70, "screen_name": "ann"}}
    back = own | {"id_str": "9", "text": "back", "created_at": "2099-01-01T00:00:00Z"}
    Path("notice").write_text(json.dumps(notice))
    Path("original").write_text("\n".join(map(json.dumps, [own, back])))
    for name in ("notice", "original", "others"):
        ingest(name, settings)
    assert (ids(lake), holding(lake.root, "zqsecret")) == (["4", "5", "9"], {"zqsecret": set()})


def test_a_short_id_of_a_tweet_is_not_a_row_number_or_an_account(settings, lake):
    Path("rows").write_text("id,date,author,text\n1,2024-03-14,row,flood\n")
    Path("namesake").write_text(json.dumps(tweet("8", "eve", "hi") | {"user": {"id": 1, "screen_name": "eve"}}))
    Path("notice").write_text(json.dumps({"id": "1", "action": "delete", "reason": "deleted"}))
    for name in ("rows", "namesake", "original", "notice", "notice"):
        ingest(name, settings)
    assert authors(lake) == ["eve", "row"]


def test_a_table_s_protected_tweets_are_withheld(settings, lake):
    Path("sheet").write_text(f"id,date,author,text,protected\n{LONG},2024-03-14,ann,a,TRUE\n5,2024-03-14,park,b,TRUE\n")
    assert ingest("sheet", settings).notes == {"posts withheld because they are not public": 1}
    assert authors(lake) == ["park"]


@pytest.mark.parametrize("source", [None, "twitter"])
def test_copies_by_hand_and_the_ids_in_replies_go_with_a_forgotten_author(settings, lake, source):
    going = [
        "News: @ann: zqsecret",
        "So sad RT @ann zqsecret",
        "rt @ANN: zqsecret",
        "RT @bob: MT @ann: zqsecret",
        "“@ann: zqsecret” wow",
    ]
    staying = ["@ann: hello", "RT @anna: hello", "ART @ann today", "RT @ann@example.social: hello"]
    rows = [f"{n},2024-03-14T11:00:00Z,x{n},,{text},," for n, text in enumerate(going + staying)]
    Path("sheet").write_text(SHEET + "\n".join(rows))
    Path("unsigned").write_text(
        f"id,date,text,url\n{LONG},2024-03-14,zqsecret,\n9,2024-03-14,zqsecret,https://x.com/ann/status/9"
    )
    ingest(["unsigned", "sheet"], settings)
    forget(settings, "ann", source)
    for name in ("sheet", "unsigned"):
        assert ingest(name, settings).added == 0
    assert authors(lake) == ["di", "x5", "x6", "x7", "x8"]
    assert holding(lake.root, "zqsecret", LONG) == {"zqsecret": set(), LONG: set()}

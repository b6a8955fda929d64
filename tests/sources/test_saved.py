"""Saved files as people really have them."""

import json
from datetime import UTC, datetime

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from groundswell.errors import InputError
from groundswell.ingest import saved
from groundswell.ingest.flow import ingest
from groundswell.lake.posts import PostStore
from groundswell.sources.bluesky import jetstream
from groundswell.sources.bluesky import records as bluesky
from groundswell.sources.feed.records import read_feed
from groundswell.sources.hackernews import records as hackernews
from groundswell.sources.mastodon import records as mastodon
from groundswell.sources.records.documents import scrubbed
from groundswell.sources.reddit import records as reddit
from groundswell.sources.twitter import records as twitter
from support import services_records as records
from support.ingesting import read
from support.services import Item

AT = 1_780_000_000


def tweet(item):
    return {
        "id_str": str(item.number),
        "created_at": "Tue Jul 18 23:25:04 +0000 2017",
        "text": item.text,
        "user": {"screen_name": "a"},
    }


def event(item, operation="create"):
    return records.commit(item, operation) | {"time_us": (AT + 5) * 10**6}


SHAPES = {
    "twitter": (tweet, twitter.harvest),
    "jetstream": (event, jetstream.harvest),
    "jetstream v2": (lambda item: records.second_version(event(item)), jetstream.harvest),
    "bluesky": (lambda item: records.post_view(item, records.profile("ada")), bluesky.harvest),
    "mastodon": (records.status, mastodon.harvest),
    "reddit": (lambda item: records.thing(item)["data"], reddit.harvest),
    "hackernews": (records.hit, hackernews.harvest),
}
every_shape = pytest.mark.parametrize("shape", SHAPES)


def lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def three(shape):
    return [SHAPES[shape][0](Item(number, AT, f"naïve #{number}")) for number in range(3)]


@every_shape
@pytest.mark.parametrize(
    "save",
    [
        lambda documents: lines(*documents).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda documents: lines(*documents).encode("utf-16"),
        lambda documents: lines(*documents).replace("\n", "\n\n\n"),
        lambda documents: lines(*documents).rstrip(),
        lambda documents: json.dumps(documents),
        lambda documents: json.dumps(documents, indent=2),
        lambda documents: "[\n" + ",\n".join(map(json.dumps, documents)) + "\n]",
    ],
)
def test_any_layout_gives_the_clean_file(shape, save):
    clean = read(lines(*three(shape)), "saved.jsonl").posts
    assert clean.height == 3
    assert "file" not in clean["source"]
    assert read(save(three(shape)), "saved.txt").posts.equals(clean)


@every_shape
@pytest.mark.parametrize("n_bytes_in_place", [10**9, 0])
def test_bad_lines_are_rejected_with_their_numbers_across_blocks_and_processes(shape, n_bytes_in_place, monkeypatch):
    for name, size in {"PIECE_BYTES": 300, "BLOCK_BYTES": 700, "BYTES_WORTH_PROCESSES": n_bytes_in_place}.items():
        monkeypatch.setattr(saved, name, size)
    make = SHAPES[shape][0]
    good = [json.dumps(make(Item(number, AT, "fine"))) for number in range(12)]
    wrong = json.dumps(make(Item(99, AT, {"not": "text"})))
    half_emoji = json.dumps(make(Item(98, AT, "cut \ud83d")))
    result = read("\n".join([good[0][40:], *good[:9], good[9][:50], wrong, half_emoji, *good[9:]]), "saved.jsonl")
    assert result.rejects == [(1, "not JSON"), (11, "not JSON"), (12, "broken record")]
    assert result.posts.height == 13
    assert [("cut" in (post["text"] or post["title"])) for post in result.posts.to_dicts()].index(True) == 9
    assert "cut �" in result["text"] + result["title"]


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**25), 10**25)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "uri", "val"]), inner, max_size=2)
    ),
    max_leaves=3,
)


def places(node):
    for key, child in node.items():
        yield node, key
        if isinstance(child, dict):
            yield from places(child)


@every_shape
@given(data=st.data())
def test_no_value_in_one_record_costs_its_neighbours(shape, data):
    documents = three(shape)
    holder, key = data.draw(st.sampled_from(list(places(documents[1]))))
    holder[key] = data.draw(JUNK)
    harvest = SHAPES[shape][1](enumerate(json.dumps(document).encode() for document in documents))
    assert {0, 2} <= set(harvest.posts["line"])


def test_a_cut_document_is_refused():
    with pytest.raises(InputError, match="cut short"):
        read(json.dumps(three("mastodon"), indent=1)[:-30], "saved.json")


def test_a_reddit_dump_with_a_large_window_and_drifting_types():
    post = {
        "id": "a",
        "subreddit_id": "t5_1",
        "created_utc": str(AT),
        "title": "Q &amp; A",
        "score": None,
        "edited": 1.5,
    }
    comment = {
        "id": "b",
        "created_utc": AT,
        "body": "see [this](https://x.example/a_(b)).",
        "link_id": "t3_a",
        "parent_id": "t3_a",
    }
    gone = [comment | {"id": "c", "body": "[removed]"}, post | {"id": "d", "_meta": {"was_deleted_later": True}}]
    parameters = zstandard.ZstdCompressionParameters(window_log=28, compression_level=1)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    result = read(packer.compress(lines(post, comment, *gone).encode()) + packer.flush(), "RS_2026-05.zst")
    assert (result["id"], result["title"][0], result["links"][1]) == (
        ["t3_a", "t1_b"],
        "Q & A",
        ["https://x.example/a_(b)"],
    )


@pytest.mark.parametrize("ingests", [[["1.jsonl"], ["2.jsonl"]], [["1.jsonl", "2.jsonl"]], [["2.jsonl", "1.jsonl"]]])
def test_an_account_that_ends_takes_its_posts_from_every_file_and_the_lake(settings, lake, tmp_path, ingests):
    def ended(name, state):
        return records.account_event(name, state) | {"time_us": (AT + 9) * 10**6}

    (tmp_path / "1.jsonl").write_text(lines(event(Item(1, AT, "old")), event(Item(2, AT, "stays", "bob"))))
    returned = event(Item(4, AT + 60, "back")) | {"time_us": (AT + 60) * 10**6}
    (tmp_path / "2.jsonl").write_text(
        lines(event(Item(3, AT, "new")), ended("ada", "deactivated"), ended("bob", "throttled"), returned)
    )
    assert sum(ingest(names, settings).deleted for names in ingests) == 2
    assert sorted(PostStore(lake).scan().collect()["text"]) == ["back", "stays"]


def test_a_timeline_of_accounts_that_opted_out_says_why_nothing_was_kept(settings, tmp_path):
    statuses = [records.status(Item(number, AT, "hush"), 0, False) for number in range(4)]
    (tmp_path / "saved.jsonl").write_text(lines(*statuses)[:-20])
    told = ingest("saved.jsonl", settings).describe()
    assert "0 added" in told
    assert "withheld because their authors do not allow indexing: 3." in told


def test_a_bluesky_author_whom_the_api_shows_to_have_opted_out_loses_earlier_posts(settings, lake, tmp_path):
    views = [
        records.post_view(Item(1, AT, "earlier"), records.profile("ada")),
        records.post_view(Item(2, AT + 60, "hush"), records.profile("ada", has_opted_out=True)),
        records.post_view(Item(3, AT, "stays", "bob"), records.profile("bob")),
        records.post_view(Item(4, AT + 60, "hidden", "bob"), records.profile("bob")) | {"labels": [{"val": "!hide"}]},
    ]
    (tmp_path / "saved.jsonl").write_text(lines(*views))
    ingest("saved.jsonl", settings)
    assert PostStore(lake).scan().collect()["text"].to_list() == ["stays"]


def test_a_bluesky_link_is_the_facets_whole_address():
    shared = event(Item(1, AT, "news.example/2027/flo... #भूकंप"))
    features = [{"uri": "https://news.example/2027/floods"}, {"tag": "भूकंप"}, {"did": "did:plc:bob"}]
    embed = {"media": {"external": {"uri": "https://news.example/card"}}}
    shared["commit"]["record"] |= {"facets": [{"features": [feature]} for feature in features], "embed": embed}
    post = read(lines(shared), "saved.jsonl").posts.row(0, named=True)
    assert post["links"] == ["https://news.example/2027/floods", "https://news.example/card"]
    assert (post["tags"], post["mentions"]) == (["भूकंप"], ["did:plc:bob"])


def test_boosts_and_reposts_add_no_text():
    original = records.status(Item(1, AT, "once"))
    boost = records.status(Item(2, AT + 999, "", "bob")) | {"reblog": original}
    assert set(read(lines(original, boost), "saved.jsonl").posts.select("id", "author").rows()) == {
        (original["uri"], "ada@home.example")
    }
    view = records.post_view(Item(1, AT, "once"), records.profile("ada"))
    feed = {"feed": [{"post": view}, {"post": view, "reason": {"$type": "app.bsky.feed.defs#reasonRepost"}}]}
    assert read(lines(feed), "saved.jsonl").posts.height == 1


def test_a_quoted_post_that_is_not_public_stays_out_of_the_archive():
    quoting = records.status(Item(1, AT, "look")) | {
        "quote": {"quoted_status": records.status(Item(2, AT, "unlisted"))}
    }
    kept = scrubbed(json.dumps([quoting]).encode(), mastodon.is_withheld)
    assert b"look" in kept
    assert b"unlisted" not in kept


def test_a_protected_tweet_is_not_kept():
    assert read(lines(tweet(Item(1, AT, "hush")) | {"user": {"protected": True}}), "saved.jsonl").posts.is_empty()


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("2026/3/9 14:05:00", "2026-03-09 14:05"),
        ("Mon, 09 Mar 2026 14:05:00 EST", "2026-03-09 19:05"),
        ("9 Mar 26 14:05 +0530", "2026-03-09 08:35"),
        ("2026-03-09", "2026-03-09 00:00"),
    ],
)
def test_feed_dates(date, expected):
    assert read(
        f"<rss><channel><item><title>A</title><pubDate>{date}</pubDate></item></channel></rss>", "f.xml"
    ).times == [expected]


def test_a_json_feed():
    items = [
        {
            "id": 1,
            "url": "/a",
            "external_url": "https://other.example/x",
            "content_html": "<p>Hi #flood</p>",
            "date_published": "2026-03-09T14:05:00+01:00",
        },
        {"id": "2", "title": ["broken"]},
        {"id": "3", "content_text": "a <b>", "authors": [{"name": "Bob"}], "date_modified": "2026-03-10T00:00:00Z"},
    ]
    feed = {
        "version": "https://jsonfeed.org/version/1.1",
        "home_page_url": "https://www.blog.example/",
        "authors": [{"name": "Ada"}],
        "items": items,
    }
    result = read(json.dumps(feed), "feed.json")
    assert result.posts.select("source", "id", "text", "author", "url", "links").rows() == [
        ("blog.example", "1", "Hi #flood", "Ada", "https://www.blog.example/a", ["https://other.example/x"]),
        ("blog.example", "3", "a <b>", "Bob", None, None),
    ]
    assert result.times == ["2026-03-09 13:05", "2026-03-10 00:00"]


def test_a_feed_cannot_read_a_local_file(tmp_path):
    (private := tmp_path / "private.txt").write_text("hidden words")
    doctype = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{private.as_uri()}">]>'
    feed = f"{doctype}<rss><channel><item><title>a &x;</title></item></channel></rss>"
    assert "hidden" not in read_feed(feed.encode(), fetched_at=datetime.now(UTC)).harvest.posts["title"].item()
    private.write_text("<rss><channel><item><title>hidden</title></item></channel></rss>")
    with pytest.raises(InputError, match="not an RSS"):
        read_feed(str(private).encode())

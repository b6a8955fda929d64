"""Real saved files. Counts and values were read from the files themselves."""

import json
from datetime import UTC, datetime

import pytest

from groundswell.errors import InputError
from groundswell.ingest.flow import ingest
from groundswell.lake.posts import PostStore
from groundswell.sources.bluesky import jetstream
from groundswell.sources.bluesky import records as bluesky
from groundswell.sources.feed.records import read_feed
from groundswell.sources.mastodon import records as mastodon
from groundswell.sources.records.harvest import NO_TEXT, NOT_POSTS, NOT_PUBLIC, OPTED_OUT
from support.ingesting import read

N_POSTS = {
    "twitter/v1/original_format_examples.jsonl": 25,
    **{
        f"twitter/v2/{name}.jsonl": 1
        for name in ("edited_after", "edited_before", "many_urls", "quoted_edit", "two_tweets")
    },
    "twitter/v2/flat_first5.jsonl": 5,
    "twitter/v2/geo_tweets.jsonl": 2,
    "twitter/v2/streaming_output_with_error.jsonl": 7,
    "twitter/v2/tweets_compliance.jsonl": 0,
    "mastodon/responses/status_edited.json": 1,
    "mastodon/responses/tag_timeline.json": 1,
    "jetstream/golden_v1.jsonl": 1,
    "jetstream/live_window_v1.jsonl": 17,
    "reddit/comments.json": 8,
    "reddit/new.json": 8,
    "reddit/thread.json": 3,
    "gdelt/gkg.tsv": 13,
    "gdelt/gkg_translated.tsv": 13,
    **{f"feeds/{name}": 1 for name in ("atom10.xml", "base.xml", "rss10.rdf", "rss20.xml", "rss20dc.xml")},
    **{f"feeds/encoding/{name}.xml": 0 for name in ("big5", "utf-16le-bom", "utf-8-bom")},
    "feeds/wellformed/atom10/relative_uri_inherit.xml": 0,
}
LEFT_OUT = {
    "mastodon/responses/account_statuses.json": {NOT_PUBLIC: 5},
    "mastodon/responses/context.json": {OPTED_OUT: 2},
    "mastodon/responses/public_timeline.json": {OPTED_OUT: 20},
    "mastodon/responses/search.json": {NOT_POSTS: 1},
    "mastodon/responses/status_with_card.json": {NOT_PUBLIC: 1},
    "mastodon/responses/status_with_link.json": {OPTED_OUT: 1},
}
# Feeds whose one item has no words: what it must give once it has a title.
WORDLESS = {
    "atom/entry_published_parsed_date_overwriting.xml": ("created_at", datetime(2010, 1, 1, 19, 48, 21, tzinfo=UTC)),
    "atom10/entry_link_multiple.xml": ("url", "http://www.example.com/"),
    "rss/item_dc_date_parsed.xml": ("created_at", datetime(2003, 12, 31, 10, 14, 55, tzinfo=UTC)),
    "rss/item_guid_conflict_link.xml": ("url", "http://link.example.com/"),
    "rss/item_guid_isPermaLink_map_link.xml": ("url", "http://guid.example.com/"),
    "rss/item_pubDate_map_updated_parsed.xml": ("created_at", datetime(2004, 1, 1, 19, 48, 21, tzinfo=UTC)),
}


@pytest.fixture
def samples(shared):
    return shared / "samples"


@pytest.mark.parametrize(("name", "count"), N_POSTS.items())
def test_every_post_is_read(samples, name, count):
    posts = read(samples / name).posts
    assert posts.height == posts["id"].n_unique() == count


@pytest.mark.parametrize(("name", "notes"), LEFT_OUT.items())
def test_what_may_not_be_kept_is_counted_by_its_cause(samples, name, notes):
    result = read(samples / name)
    assert (result.posts.height, result.notes) == (0, notes)


@pytest.mark.parametrize(("name", "expected"), WORDLESS.items())
def test_feed_items_without_words(samples, name, expected):
    file = samples / "feeds/wellformed" / name
    assert read(file).notes == {NO_TEXT: 1}
    titled = (
        file.read_bytes().replace(b"<item>", b"<item><title>A</title>").replace(b"<entry>", b"<entry><title>A</title>")
    )
    assert read_feed(titled).harvest.posts[expected[0]].item() == expected[1]


def test_an_undated_saved_feed_is_refused_and_a_crawled_one_is_decoded(samples):
    file = samples / "feeds/encoding/euc-kr-item.xml"
    with pytest.raises(InputError, match="has a date"):
        read(file)
    assert read_feed(file.read_bytes(), fetched_at=datetime.now(UTC)).harvest.posts["text"].item() == "년"


@pytest.mark.parametrize(
    "name",
    ["jetstream/subscribeEvents.json", "mastodon/openapi-subset.json", "bluesky/lexicons/app/bsky/feed/post.json"],
)
def test_schemas_are_not_taken_for_posts(samples, name):
    with pytest.raises(InputError):
        read(samples / name)


def test_tweets_have_their_whole_text_and_retweets_belong_to_the_retweeter(samples):
    file = samples / "twitter/v1/original_format_examples.jsonl"
    posts = read(file).posts.rows(named=True)
    for tweet, post in zip(map(json.loads, file.read_bytes().splitlines()), posts, strict=True):
        original = tweet.get("retweeted_status", tweet)
        whole = original.get("extended_tweet", {}).get("full_text", original["text"])
        assert post["text"].endswith(whole.replace("&amp;", "&").replace("&lt;", "<").replace("&gt;", ">"))
        assert (post["id"], post["author"]) == (tweet["id_str"], tweet["user"]["screen_name"])
        assert post["created_at"] == datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
        assert (post["shares"] is None) == ("retweeted_status" in tweet)
    assert (round(posts[0]["latitude"]), round(posts[0]["longitude"])) == (40, -105)


def test_a_broken_tweet_is_rejected_with_its_line(samples):
    stream = read(samples / "twitter/v2/streaming_output_with_error.jsonl")
    assert stream.rejects == [(8, "not JSON")]
    assert (stream["author"][0], stream["author_followers"][0], stream["reply_to"][1]) == (
        "blackheart_265",
        881,
        "1377266697850257410",
    )


def test_edits_and_compliance_notices_remove_tweets_in_any_order(samples, settings, lake, tmp_path):
    folder = samples / "twitter/v2"
    doomed = {"id": "1170025343920402432", "text": "gone", "created_at": "2019-09-06T17:25:54Z", "public_metrics": {}}
    (tmp_path / "old.jsonl").write_text(json.dumps(doomed))
    ingest([folder / "edited_after.jsonl", tmp_path / "old.jsonl"], settings)
    summary = ingest([folder / "edited_before.jsonl", folder / "tweets_compliance.jsonl"], settings)
    assert (summary.deleted, summary.suppressed) == (1, 1)
    assert PostStore(lake).scan().collect()["id"].to_list() == ["1576994789110992896"]


def test_a_mastodon_link_is_read_from_its_anchor(samples):
    status = json.loads((samples / "mastodon/responses/status_with_link.json").read_bytes())["body"]
    status |= {"visibility": "public", "account": status["account"] | {"indexable": True, "noindex": False}}
    post = mastodon.harvest([(1, json.dumps(status).encode())]).posts.row(0, named=True)
    assert (post["links"], post["author"]) == ([status["card"]["url"]], "halcy@mastodon.social")
    tagged = read(samples / "mastodon/responses/tag_timeline.json")
    assert (tagged["text"], tagged["links"]) == (["#hoot (hashtag toot)"], [None])


def test_jetstream_links_tags_and_deletions(samples):
    file = samples / "jetstream/live_window_v1.jsonl"
    posts = read(file)
    assert posts["links"][0] == ["https://www.youtube.com/watch?v=V5lDo-jw8mA"]
    assert ["HowToTellAiToShutUp", "IndieRebellion"] in posts["tags"]
    assert jetstream.harvest(enumerate(file.read_bytes().splitlines())).deleted.height == 1


def test_any_claimed_time_gives_a_bluesky_post_a_time_no_later_than_it_was_seen(samples):
    lists = [
        (samples / f"bluesky/datetime_syntax_{kind}.txt").read_text().splitlines() for kind in ("valid", "invalid")
    ]
    claims = [line for lines in lists for line in lines if line.strip() and not line.startswith("#")]
    commits = (
        {"collection": bluesky.POST, "rkey": "1", "record": {"text": "a", "createdAt": claim}} for claim in claims
    )
    events = [
        json.dumps({"did": "did:plc:a", "time_us": 1_700_000_000_000_000, "commit": commit}).encode()
        for commit in commits
    ]
    times = dict(zip(claims, jetstream.harvest(enumerate(events)).posts["created_at"], strict=True))
    assert {time.year for time in times.values()} == {2000, 2023}
    assert times["2000-01-01T00:00:00.000Z"].year == 2000


def test_reddit_uses_utc_and_follows_replies(samples):
    assert read(samples / "reddit/new.json").times[0] == "2016-03-01 08:37"
    thread = read(samples / "reddit/thread.json")
    assert thread["reply_to"] == [None, "t3_2gmzqe", "t1_cklfmye"]
    assert thread["links"][0] == ["https://github.com/praw-dev/praw/issues"]


def test_gkg_titles_urls_and_times(samples):
    assert read(samples / "gdelt/gkg.tsv")["url"][0] is None
    post = read(samples / "gdelt/gkg_translated.tsv").posts.filter(id="20200318103000-T2").row(0, named=True)
    assert post["title"].startswith("V\xa0Česku je 464 potvrzených")
    assert (post["source"], f"{post['created_at']:%H:%M}") == ("frekvence1.cz", "08:41")
    assert {"Liberec", "Health Vojtech"} <= set(post["tags"])

"""What is peculiar to one service, or to the loop."""

import re
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from groundswell.config import load_settings
from groundswell.crawl import Lookup, batch_writer, crawl, rebuild, status
from groundswell.crawl.locks import crawl_lease
from groundswell.errors import GateError
from groundswell.lake import Lake, gates
from groundswell.net import FetchError
from groundswell.sources.base import Page, SourceError
from groundswell.sources.bluesky import replay as bluesky
from groundswell.sources.gdelt import client as gdelt
from groundswell.sources.hackernews import client as hackernews
from groundswell.sources.health import silences
from groundswell.sources.reddit import client as reddit
from support import services_records as records
from support.collecting import quick_gates  # noqa: F401
from support.loopback import Loopback, Reply
from support.services import Bluesky, Feed, Gdelt, HackerNews, Mastodon, Reddit
from support.services_crawling import crawl_settings, crawl_values, feed_settings, on_disk, poll, stored, texts

pytestmark = pytest.mark.usefixtures("secrets", "quick_gate")


def gaps(settings):
    return silences(Lake.open(settings), settings).rows()


def rss(*items):
    return Reply(f"<rss><channel>{''.join(f'<item>{item}</item>' for item in items)}</channel></rss>".encode())


def test_two_mastodon_servers_agree_on_ids_and_keep_only_public_posts():
    with Mastodon() as one, Mastodon(id_offset=7000) as other:
        first = one.publish(41)[0]
        one.publish(parent=first, text="answer")
        one.publish(text="unlisted words")
        other.items = one.items
        settings = load_settings(overrides=crawl_values({"one": one, "other": other}))
        polls = crawl(settings)
    assert (polls["n_added"].sum(), polls["n_edited"].sum()) == (42, 0)
    assert stored(settings).filter(text="answer")["reply_to"].item() == records.status(first)["uri"]
    assert b"unlisted words" not in on_disk(settings)


def test_a_mastodon_server_that_cannot_recheck_loses_no_post():
    with Mastodon() as server:
        server.has_batch_call = False
        server.publish(3)
        settings = crawl_settings(server)
        assert [poll(settings)["state"] for _ in range(2)] == ["ok", "ok"]
    assert stored(settings).height == 3


@pytest.mark.parametrize(
    ("kind", "nothing"), [(Mastodon, []), (HackerNews, {"hits": [], "nbHits": 0}), (Reddit, records.listing([]))]
)
def test_a_service_that_answers_with_nothing_deletes_nothing(kind, nothing):
    with kind() as server:
        server.publish(3)
        settings = crawl_settings(server)
        poll(settings)
        server.on("*", lambda seen: server.answer(seen) if seen.method == "POST" else Reply(nothing))
        assert (poll(settings)["state"], stored(settings).height) == ("ok", 3)


def test_pointing_a_source_at_another_server_deletes_nothing():
    with Mastodon() as old, Mastodon() as new:
        old.publish(3)
        new.publish(author="bob")
        assert [poll(crawl_settings(server))["n_deleted"] for server in (old, new)] == [0, 0]


def test_a_timeline_that_is_turned_off_is_named():
    with Mastodon() as server:
        assert poll(crawl_settings(server))["state"] == "ok"
        access = {"live_feeds": {"local": "disabled", "remote": "disabled"}}
        server.on("/api/v2/instance", Reply({"configuration": {"timelines_access": access}}))
        assert "turned this timeline off" in poll(crawl_settings(server))["error"]


@pytest.mark.parametrize("handle", ["ada@social.home.example", "ada@home.example", "ada@elsewhere.example"])
def test_a_mastodon_author_is_found_whatever_domain_their_handle_has(handle):
    ada = records.account("ada") | {"acct": handle, "url": "https://social.home.example/@ada"}
    known = {"ada@home.example": records.account("namesake"), handle: ada}
    with Mastodon() as server:
        server.on(
            "/api/v1/accounts/lookup",
            lambda seen: Reply(known.get(acct := seen.query["acct"], {}), 200 if acct in known else 404),
        )
        server.on("/api/v2/search", Reply({"accounts": list(known.values())}))
        server.publish(3)
        lookup = Lookup(crawl_settings(server), "it")
        assert lookup.history("ada@social.home.example").height == 3
        with pytest.raises(FetchError, match="does not know the account"):
            lookup.history("bob@social.home.example")


def test_a_lane_that_stands_still_is_named_though_the_others_move():
    def steps(_, lane, cursor, now):
        yield Page(complete_until=None if lane == "stuck" else now + timedelta(days=9))

    with Gdelt() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(gdelt.Gdelt, "lanes", lambda _: ["one", "two", "stuck"])
        patch.setattr(gdelt.Gdelt, "poll", steps)
        row = poll(crawl_settings(server))
    assert (row["state"], row["error"]) == ("degraded", "stuck makes no progress.")
    assert row["complete_until"] <= datetime.now(UTC)


def test_paging_in_a_circle_is_stopped():
    with Mastodon() as server:
        server.on("/api/v1/timelines/public", Reply([server.record(item) for item in server.publish(2)]))
        assert "circle" in poll(crawl_settings(server))["error"]
        assert len(server.seen) == 2


def test_a_long_retry_after_is_kept_between_polls():
    with Mastodon() as server:
        server.on("*", Reply(status=429, headers={"Retry-After": 3600}))
        settings = crawl_settings(server)
        assert all("throttled until" in poll(settings)["error"] for _ in range(2))
        assert len(server.seen) == 1


def refusing(refused):
    def gate(lake, table, rows):
        if table == refused:
            raise GateError("Stopped.")

    return gate


def test_a_failed_gate_moves_no_cursor(monkeypatch):
    with Mastodon() as server:
        server.publish(50)
        settings = crawl_settings(server)
        with monkeypatch.context() as patch:
            patch.setattr(gates, "gate", refusing("posts"))
            assert (poll(settings)["error"], stored(settings).height) == ("Stopped.", 0)
        assert poll(settings)["n_added"] == 50


@pytest.mark.parametrize(("table", "state"), [("rechecks", "degraded"), ("cursors", "degraded"), ("polls", "failed")])
def test_a_failed_gate_on_bookkeeping_is_reported_and_loses_no_posts(monkeypatch, table, state):
    monkeypatch.setattr(batch_writer, "SECONDS_A_BATCH", 0)
    monkeypatch.setattr(gates, "gate", refusing(table))
    with Mastodon() as server:
        settings = crawl_settings(server)
        for n_stored in (50, 100):
            server.publish(50)
            row = poll(settings)
            assert (row["state"], row["error"], stored(settings).height) == (state, "Stopped.", n_stored)


def test_a_source_is_crawled_by_one_process_at_a_time():
    with Feed() as server:
        settings = crawl_settings(server)
        with Lake.open(settings, create=True).lease(crawl_lease("it")):
            assert crawl(settings).is_empty()
        assert not server.seen


def test_a_takedown_removes_an_accounts_posts_and_languages_filter():
    with Bluesky() as server:
        server.publish(2, author="spammer")
        server.publish(text="stays")
        settings = crawl_settings({"type": "bluesky", **server.options, "languages": ["EN"]})
        poll(settings)
        server.emit(records.account_event("spammer", "takendown"))
        assert poll(settings)["n_deleted"] == 2
        assert stored(settings).select("text", "author_followers").rows() == [("stays", 7)]
        assert poll(crawl_settings({"type": "bluesky", **server.options, "languages": ["de"]}, "other"))["n_added"] == 0


def test_what_jetstream_has_forgotten_is_a_lasting_gap(monkeypatch):
    with Bluesky() as server:
        server.publish(2)
        settings = crawl_settings(server)
        poll(settings)
        server.events.clear()
        after = server.publish()[0]
        monkeypatch.setattr(bluesky, "REPLAY", timedelta(0))
        poll(settings)
    [(_, start, end)] = gaps(settings)
    assert start < end == pytest.approx(datetime.fromtimestamp(after.at, UTC), abs=timedelta(seconds=1))


def test_a_reddit_listing_that_ends_too_soon_is_a_gap(monkeypatch):
    monkeypatch.setattr(reddit, "NEARLY_FULL", 40)
    with Reddit() as server:
        server.listing_size = 50
        server.publish(60)
        settings = crawl_settings(server)
        poll(settings)
        assert not gaps(settings)
        for item in server.publish(60):
            item.at += 2
        poll(settings)
    assert len(gaps(settings)) == 1


def test_a_low_estimate_of_hacker_news_hits_loses_no_post(monkeypatch):
    with HackerNews() as server:
        monkeypatch.setattr(hackernews, "MOST_HITS", server.page_size)
        server.on("*", lambda seen: Reply(server.answer(seen).body | {"nbHits": 20}))
        server.publish(70)
        assert poll(crawl_settings(server))["n_added"] == 70


def test_reddit_renews_its_token_and_names_a_missing_variable(monkeypatch):
    with Reddit() as server:
        server.publish()
        server.on("/api/v1/access_token", Reply({"access_token": "has-expired"}), server.answer)
        assert poll(crawl_settings(server))["n_added"] == 1
        monkeypatch.delenv("TEST_CLIENT")
        assert "TEST_CLIENT is not set" in poll(crawl_settings(server))["error"]


def test_reddit_is_told_who_asks_and_a_mistyped_subreddit_is_named():
    about = {"kind": "t5", "data": {"id": "1", "display_name": "news", "title": "News", "created_utc": time.time()}}
    with Reddit() as server:
        server.on("/r/nwes/new", Reply(status=302, headers={"Location": "/subreddits/search.json?q=nwes"}))
        server.on("/subreddits/search.json", Reply({"data": {"children": [about]}}))
        row = poll(crawl_settings({"type": "reddit", **server.options, "subreddits": ["nwes"], "username": "u/me"}))
    assert (row["error"], row["n_added"]) == ("Reddit has no r/nwes.", 0)
    assert all(re.fullmatch(r"\w+:\w+:\S+ \(by /u/me\)", seen.headers["User-Agent"]) for seen in server.seen)


def test_a_deleted_reddit_account_loses_its_name():
    with Reddit() as server:
        [item], settings = server.publish(), crawl_settings(server)
        poll(settings)
        item.author = "[deleted]"
        poll(settings)
    assert stored(settings)["author"].to_list() == [None]


def test_a_hacker_news_index_that_stands_still_shows_as_silent():
    with HackerNews() as server:
        server.publish()[0].at -= 3600
        settings = crawl_settings(server)
        assert poll(settings)["n_added"] == 1
    assert status(settings)["state"].item() == "silent"


def test_gdelt_waits_for_a_late_file_and_then_passes_it():
    with Gdelt() as server:
        server.publish(90)
        server.files[sorted(server.files)[1]] = None
        settings = crawl_settings(server)
        assert poll(settings)["n_added"] == 30
        for _ in range(3):
            server.publish()
        assert poll(settings)["n_added"] == 33
    assert timedelta(minutes=15) in [end - start for _, start, end in gaps(settings)]


def test_feed_items_without_a_usable_date_stay_where_they_were_first_seen():
    future = "<guid>b</guid><title>Early</title><pubDate>2090-01-01T00:00:00Z</pubDate>"
    with Loopback() as server:
        server.on(
            "/feed", rss("<guid>a</guid><title>One</title>", future), rss("<guid>a</guid><title>Two</title>", future)
        )
        settings = feed_settings(server, "/feed")
        poll(settings)
        before = stored(settings)
        poll(settings)
    assert (texts(stored(settings)), set(before["created_at"].dt.year())) == (["Early", "Two"], {time.gmtime().tm_year})
    assert stored(settings)["created_at"].equals(before["created_at"])
    shutil.rmtree(settings.lake.path / "store")
    rebuild(settings)
    assert stored(settings)["created_at"].equals(before["created_at"])


def test_broken_feeds_do_not_stop_the_others_and_a_gone_one_is_left_alone():
    with Loopback() as server:
        server.on("*", lambda seen: rss(f"<title>{seen.path}</title>"))
        server.on("/gone", Reply(status=410))
        server.on("/page", Reply("<html><body>Moved</body></html>"))
        settings = feed_settings(server, "/gone", "/page", "/a", "/b", "/c")
        assert [poll(settings)["state"] for _ in range(2)] == ["degraded", "degraded"]
        assert len(server.requests_to("/gone")) == 1
    assert (texts(stored(settings)), gaps(settings)) == (["/a", "/b", "/c"], [])


def test_an_unchanged_feed_is_not_fetched_again():
    with Feed() as server:
        server.publish(3)
        settings = crawl_settings(server)
        assert [poll(settings)["n_pages"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("kind", [Mastodon, Bluesky, HackerNews, Reddit])
def test_searches_threads_and_histories_are_stored_with_their_via(kind):
    with kind() as server:
        root = server.publish(70, author="bob")[0]
        server.publish(parent=root, text="answer", author="eve")
        server.publish(45, text="storm warning", author="cy")
        settings = crawl_settings(server)
        lookup = Lookup(settings, "it")
        found = lookup.search("storm")
        assert (found.height, set(found["via"])) == (45, {"search"})
        author = {"mastodon": "bob@home.example", "bluesky": "did:plc:bob"}.get(server.type, "bob")
        history = lookup.history(author)
        assert (history.height, set(history["via"]), set(history["author"])) == (70, {"history"}, {author})
        root_id = history.filter(history["url"].str.contains(r"\D1/?$"))["id"].item()
        assert lookup.thread(root_id).select("via", "reply_to").rows() == [("history", None), ("thread", root_id)]
        if server.type in ("mastodon", "bluesky"):
            server.followers, server.opted_out = [f"fan{number}" for number in range(170)], {"fan3"}
            assert (len(lookup.followers(author)), len(lookup.followees(author, limit=100))) == (169, 100)
        else:
            with pytest.raises(SourceError, match="has no followers"):
                lookup.followers(author)
    posts = stored(settings)
    assert b"s3cret" not in on_disk(settings)
    shutil.rmtree(settings.lake.path / "store")
    rebuild(settings)
    assert stored(settings).equals(posts)


def test_a_poll_removes_only_its_own_expired_responses():
    def planted(days, *folder):
        begun = datetime.now(UTC) - timedelta(days=days)
        file = lake.folder("warc", folder[0]).joinpath(*folder[1:], f"{begun:%Y%m%dT%H%M%S%f}-0a1b2c3d.warc.gz")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        return file

    with Loopback() as server:
        settings = feed_settings(server, "/missing")
        lake = Lake.open(settings, create=True)
        expired = planted(31, "api", "source=it")
        kept = [planted(29, "api", "source=it"), planted(31, "api", "source=other"), planted(31, "pages")]
        kept.append(shutil.copy(expired, expired.with_name("2019-by-hand.warc.gz")))
        poll(feed_settings(server, "/missing", keep_responses_for="999999d"))
        assert expired.exists()
        assert poll(settings)["state"] == "failed"
    assert not expired.exists()
    assert all(file.exists() for file in kept)

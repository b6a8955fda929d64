"""Following chosen accounts, and reading profiles beside the stream."""

import shutil
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest

from groundswell.crawl import consents, loop, rebuild, status
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.ops.maintenance.forgetting import forget
from support import services_records as records
from support.loopback import Messages, Reply
from support.services import Bluesky, BlueskyV2
from support.services_crawling import crawl_settings, on_disk, poll, stored, texts

pytestmark = pytest.mark.usefixtures("secrets", "quick_gate")
PROFILES = "/xrpc/app.bsky.actor.getProfiles"


@pytest.fixture
def server():
    with Bluesky() as running:
        yield running


def with_options(server, **options):
    return crawl_settings({"type": "bluesky", **server.options, **options})


def asked_about(server):
    return sorted(did for seen in server.requests_to(PROFILES) for did in seen.query.getall("actors"))


def test_jetstream_filters_by_account_and_is_asked_how_far_it_has_come(server, monkeypatch):
    async def replay(cursor, socket):
        """Scans three events between two messages of the client."""
        due = [event for event in server.events if event["time_us"] >= cursor]
        async for message in socket:
            dids, scanned, due = message.json()["payload"]["wantedDids"], due[:3], due[3:]
            for event in scanned:
                if not dids or event["did"] in dids:
                    await socket.send_json(event)
            if not dids:
                return

    monkeypatch.setattr(loop, "SEEKING_SECONDS", 1.5)
    for author in ["ada", *["stranger"] * 4, "ada", *["stranger"] * 4]:
        server.publish(author=author)
    server.on(server.path, lambda seen: Messages([], talk=partial(replay, int(seen.query["cursor"]))))
    settings = with_options(server, dids=["did:plc:ada"])
    assert poll(settings)["n_added"] == 2
    asked = server.requests_to(server.path)
    assert [int(seen.query["cursor"]) for seen in asked[1:]] == [event["time_us"] for event in server.events[3::3]]
    assert {seen.query["requireHello"] for seen in asked} == {"true"}
    assert b"stranger" not in on_disk(settings)


def test_version_2_is_filtered_here_so_that_the_cursor_passes_quiet_hours():
    with BlueskyV2() as server:
        server.delete(server.publish(40, author="stranger")[0])
        settings = with_options(server, dids=["did:plc:ada"])
        assert poll(settings)["n_added"] == 0
        reached, n_before = server.events[-1]["time_us"], len(server.seen)
        server.publish(text="at last")
        poll(settings)
    assert dict(server.seen[n_before].query).keys() == {"collections", "cursor"}
    assert int(server.seen[n_before].query["cursor"]) == pytest.approx(reached, abs=1000)
    assert texts(stored(settings)) == ["at last"]
    assert b"stranger" not in on_disk(settings)


def test_a_handle_is_not_taken_for_a_did(server):
    with pytest.raises(SettingsError, match="not a DID"):
        with_options(server, dids=["ada.example"])


@pytest.mark.parametrize("then", ["wait", "close"])
def test_a_stream_that_says_nothing_is_not_taken_to_be_caught_up(server, then, monkeypatch):
    server.publish(3)
    server.on(server.path, Messages([], then), server.answer)
    settings = with_options(server, lookback="1h")
    with monkeypatch.context() as impatient:
        impatient.setattr(loop, "SEEKING_SECONDS", 0.01)
        poll(settings)
    assert status(settings).select("state", "lag_minutes").row(0) == ("silent", 60)
    assert (poll(settings)["n_added"], status(settings)["state"].item()) == (3, "ok")


def test_profiles_are_remembered_until_they_change_or_grow_old(server, monkeypatch):
    def after_posts_by_both():
        server.seen.clear()
        server.publish(author="ada")
        server.publish(author="hermit")
        return poll(settings)["n_added"], asked_about(server)

    settings, both = crawl_settings(server), ["did:plc:ada", "did:plc:hermit"]
    server.opted_out.add("hermit")
    assert [after_posts_by_both() for _ in range(2)] == [(1, both), (1, [])]
    assert set(stored(settings)["author_followers"]) == {7}
    server.opted_out = {"ada"}
    server.emit(records.profile_event("hermit", has_opted_out=False))
    assert after_posts_by_both() == (2, ["did:plc:hermit"])
    monkeypatch.setattr(consents, "FRESH_FOR", timedelta(0))
    assert after_posts_by_both()[1] == both
    assert set(stored(settings)["author"]) == {"did:plc:hermit"}


@pytest.mark.parametrize(
    ("trouble", "state"), [(Reply(status=503), "degraded"), (Reply(delay=60), "behind")], ids=["down", "slow"]
)
def test_only_unchecked_authors_wait_for_profiles_and_nothing_of_theirs_is_written(server, trouble, state, monkeypatch):
    settings = crawl_settings(server)
    server.publish(author="ada")
    poll(settings)
    server.opted_out.add("hermit")
    waiting = server.publish(3, author="bob", text="unchecked")
    server.publish(3, author="hermit", text="private")
    server.publish(author="ada")
    server.delete(waiting[0])
    server.edit(waiting[1], "unchecked, edited")
    server.on(PROFILES, trouble)
    with monkeypatch.context() as hurried:
        hurried.setattr(consents, "FIRST_WAIT_SECONDS", 0 if trouble.delay else 60)
        first = poll(crawl_settings(server, max_time="0s" if trouble.delay else "1m"))
    assert (first["state"], first["n_added"]) == (state, 1)
    assert first["complete_until"].timestamp() == pytest.approx(server.events[1]["time_us"] / 1e6, abs=1e-5)
    assert not any(word in on_disk(settings) for word in (b"unchecked", b"private", b"hermit"))
    server.on(PROFILES, server.answer)
    assert poll(settings)["state"] == "ok"
    assert not any(word in on_disk(settings) for word in (b"private", b"hermit"))
    assert texts(stored(settings)) == server.texts
    shutil.rmtree(settings.lake.path / "store")
    rebuild(settings)
    assert texts(stored(settings)) == server.texts


def test_a_poll_goes_back_for_the_posts_that_it_passed_over(server, monkeypatch):
    monkeypatch.setattr(consents, "FIRST_WAIT_SECONDS", -1)
    server.page_size = 7
    server.opted_out.add("hermit")
    for author in ["ada", "hermit", "bob", "cy"] * 5:
        server.publish(author=author, text=f"by {author}")
    server.on(PROFILES, lambda seen: replace(server.answer(seen), delay=0.1))
    settings = crawl_settings(server)
    row = poll(settings)
    assert (row["state"], row["n_added"], row["n_deleted"]) == ("ok", 15, 0)
    assert set(stored(settings)["author_followers"]) == {7}
    assert b"hermit" not in on_disk(settings)


def test_a_forgotten_author_leaves_the_remembered_profiles_and_is_not_asked_about(server):
    server.publish(author="ada")
    server.publish(author="bob")
    settings = crawl_settings(server)
    poll(settings)
    forget(settings, "did:plc:bob")
    server.seen.clear()
    server.publish(author="bob")
    poll(settings)
    assert StoreTable(Lake.open(settings), "consents").scan().collect()["author"].to_list() == ["did:plc:ada"]
    assert asked_about(server) == []

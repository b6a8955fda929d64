import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.app.demo import social
from groundswell.app.demo.creation import create_world

END = datetime(2030, 5, 1, 9, tzinfo=UTC)
TIMELINE = "/api/v1/timelines/public"


def story(world):
    return [(world.end - status.created_at, status.author, status.text) for status in world.statuses]


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), hours=st.integers(1, 23))
def test_a_seed_gives_one_world_at_any_time_of_day(seed, hours):
    world = create_world(END, 8000, seed)
    assert story(world) == story(create_world(END + timedelta(hours=hours), 8000, seed))
    assert story(world) != story(create_world(END, 8000, seed + 1))
    assert len({status.id for status in world.statuses}) == len(world.statuses)
    for status in world.statuses:
        assert world.start <= status.created_at < world.end
        assert status.author.handle.startswith("sim_")
        assert not set("{|}") & set(status.text)
        assert not status.link or status.link.split("/")[2] in world.hosts


def test_the_timeline_pages_both_ways():
    server = social.SocialServer(create_world(END, 8000))

    def ids(**query):
        return [s["id"] for s in json.loads(server.answer(TIMELINE, {k: [v] for k, v in query.items()}).body)]

    newest = ids(limit="100")
    assert len(newest) == 40 and newest == sorted(newest, reverse=True)
    assert ids(max_id=newest[9]) == newest[10:30]
    assert ids(min_id=newest[30]) == newest[10:30]


def test_a_request_past_the_allowance_is_refused_until_the_reset(monkeypatch):
    server, now = social.SocialServer(create_world(END, 8000)), END
    monkeypatch.setattr(social, "time", SimpleNamespace(time=lambda: now.timestamp()))
    *_, last, refused = (server.answer(TIMELINE, {}) for _ in range(social.ALLOWANCE + 1))
    assert (last.status, last.headers["X-RateLimit-Remaining"], refused.status) == (200, "0", 429)
    now = datetime.fromisoformat(refused.headers["X-RateLimit-Reset"])
    assert server.answer(TIMELINE, {}).status == 200

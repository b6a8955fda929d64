"""No link of a window that a volume gate holds is exported before the window is released."""

from contextlib import suppress

import pytest

from groundswell import GateError, Groundswell
from support.collecting import quick_gates  # noqa: F401
from support.exporting import listed, page
from support.happenings import QUAKE, EventTrial, burst, chatter
from support.posts import at, post

USUAL, HELD = page("usual"), page("held")
QUERY = "earthquake Kathmandu"


def exported(lake, hours):
    with suppress(GateError):
        lake.run(only="seeds")
    return set(listed(lake.export(at(hours).date()).folder))


def held(lake):
    return lake.release()["window_start"].to_pylist()


def linking(posts, link):
    """Only a few, or they would be an advert."""
    return [each | {"links": [link]} if n < 3 else each for n, each in enumerate(posts)]


@pytest.mark.parametrize("opened_by", ["event", "query", "stream"])
def test_a_link_posted_only_in_a_held_window_waits_for_its_release(tmp_path, opened_by):
    settings = {"volume.max_posts": 70} | ({} if opened_by == "event" else {"collections.max_open": 0})
    posts = linking(burst(QUAKE, {30: 25, 32: 20}), USUAL) + linking(burst(QUAKE, {31: 60}, seed=1), HELD)
    trial = EventTrial(tmp_path, settings).add(chatter(range(33)) + posts)
    lake = Groundswell(settings=trial.overrides)
    if opened_by != "event":
        lake.collect("quake", QUERY if opened_by == "query" else None)
    assert exported(lake, 48) == {USUAL}
    assert held(lake) == [at(31)]
    assert trial.table("collections")["opened_by"].to_list() == ["event" if opened_by == "event" else "hand"]
    lake.release(at(31), reason="It is news")
    assert exported(lake, 72) == {USUAL, HELD}


@pytest.mark.parametrize("query", [QUERY, None])
@pytest.mark.parametrize("hour", [23, 25])
def test_a_held_post_lends_no_link_to_a_member_that_points_at_it(tmp_path, query, hour):
    flood = [post(n, hour, source="twitter", text="cats", links=[HELD] * (n == 7)) for n in range(9)]
    member = post(20, 30, source="twitter", text=QUERY, links=[USUAL, "https://twitter.com/ada/status/7"])
    trial = EventTrial(tmp_path, {"volume.max_posts": 5}).add([*flood, member])
    lake = Groundswell(settings=trial.overrides)
    lake.collect("quake", query, since=at(28))
    assert exported(lake, 48) == {USUAL}
    assert held(lake) == [at(hour)]
    lake.release(at(hour), reason="They are real")
    assert exported(lake, 72) == {USUAL, HELD}

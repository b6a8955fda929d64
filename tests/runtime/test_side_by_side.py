import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from groundswell import Groundswell
from groundswell.errors import GateError
from groundswell.runtime.engines import LocalEngine
from groundswell.runtime.side_by_side import side_by_side
from groundswell.stages.registry import stage
from support.posts import frame, post


def interrupted_once(has_begun):
    def job(_):
        has_begun.wait()
        raise KeyboardInterrupt

    return job


def failing(_):
    raise GateError("stopped")


@pytest.mark.parametrize("jobs", [[failing, lambda _: "done"], [lambda _: "done", failing]])
def test_a_failure_comes_after_what_the_other_job_has_to_say(jobs):
    outcomes = side_by_side(jobs, LocalEngine(2))
    assert next(outcomes) == "done"
    with pytest.raises(GateError, match="stopped"):
        next(outcomes)


def test_no_failure_is_hidden_by_another(caplog):
    with pytest.raises(ZeroDivisionError):
        list(side_by_side([lambda _: 1 / 0, failing], LocalEngine(2)))
    assert caplog.messages == ["stopped"]


def test_ctrl_c_stops_the_other_job_and_waits_for_it_to_clean_up():
    has_begun, has_ended = threading.Event(), threading.Event()

    def endless(engine):
        try:
            while True:
                engine.map(lambda _: has_begun.set(), [1], "Working")
        finally:
            has_ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(side_by_side([endless, interrupted_once(has_begun)], LocalEngine(2)))
    assert has_ended.is_set()


def test_those_that_share_an_engine_share_its_slots():
    engine, running, counts = LocalEngine(2), [], []

    def task(number):
        running.append(number)
        time.sleep(0.01)
        counts.append(len(running))
        running.remove(number)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda start: engine.map(task, range(start, start + 4), "Working"), [0, 4, 8]))
    assert len(counts) == 12
    assert max(counts) <= 2


@pytest.mark.parametrize(
    ("settings", "n_threads"),
    [({"engine.workers": 2}, 2), ({"engine.workers": 1}, 1), ({"stories.time_budget": "1m"}, 1)],
)
def test_stories_run_beside_events_unless_they_are_timed_or_have_one_core(tmp_path, monkeypatch, settings, n_threads):
    threads = set()
    for own in map(stage, ("stories", "events")):
        monkeypatch.setattr(own, "is_due", lambda _: threads.add(threading.get_ident()))
    frame([post(1, text="The river is rising")]).write_parquet(tmp_path / "posts.parquet")
    Groundswell(lake=tmp_path / "lake", settings=settings).run(tmp_path / "posts.parquet", only="stories,events")
    assert len(threads) == n_threads


def test_ctrl_c_drops_the_other_jobs_waiting_tasks():
    has_begun, done = threading.Event(), []

    def task(number):
        has_begun.set()
        done.append(time.sleep(0.02))

    with pytest.raises(KeyboardInterrupt):
        list(
            side_by_side([lambda engine: engine.map(task, range(300), ""), interrupted_once(has_begun)], LocalEngine(2))
        )
    assert len(done) < 300


def test_ctrl_c_ends_the_other_jobs_wait_for_a_lease(lake):
    lake, has_begun, began = replace(lake, lease_wait=timedelta(seconds=20)), threading.Event(), time.monotonic()

    def waiting(_):
        has_begun.set()
        with lake.lease("stories"):
            pass

    with lake.lease("stories"), pytest.raises(KeyboardInterrupt):
        list(side_by_side([waiting, interrupted_once(has_begun)], LocalEngine(2)))
    assert time.monotonic() - began < 20

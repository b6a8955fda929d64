"""However the work is split, ordered or repeated, the published rows are the same, to the last bit."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from groundswell import Groundswell
from groundswell.lake.post_range import PostRange
from groundswell.stages.topics import count_tasks
from groundswell.stages.topics.method.base import Scene
from groundswell.stages.topics.method.incidence import Incidence
from support.collecting import quick_gates  # noqa: F401
from support.posts import at, post
from support.streams import Trial, tagged_posts, topic_settings

seeds = st.integers(0, 10_000)
any_settings = topic_settings(["surprise", "enblogue", "twittermonitor"])


def in_one_run(folder, posts, overrides):
    trial = Trial(folder, overrides).add(posts)
    trial.run()
    assert trial.table("pairs").height
    return trial.published()


@examples(max_examples=8)
@given(seeds, any_settings, st.integers(19, 33))
def test_a_range_split_in_two_and_run_in_reverse(tmp_path, seed, overrides, hour):
    posts = tagged_posts(seed)
    trial = Trial(tmp_path, overrides).add(posts)
    trial.run(start=at(hour))
    trial.run(end=at(hour))
    assert trial.published() == in_one_run(tmp_path, posts, overrides)
    assert trial.plan().pending.is_empty()


@examples(max_examples=8)
@given(seeds, any_settings)
def test_posts_arriving_in_two_late_halves(tmp_path, seed, overrides):
    posts, trial = tagged_posts(seed), Trial(tmp_path, overrides)
    for half in (posts[1::2], posts[::2]):
        trial.add(half).run()
    assert trial.published() == in_one_run(tmp_path, posts, overrides)


@examples(max_examples=6)
@given(seeds, any_settings)
def test_edits_and_deletions(tmp_path, seed, overrides):
    posts, rng = tagged_posts(seed), random.Random(seed)
    trial = Trial(tmp_path, overrides).add(posts)
    trial.run()
    edited = [each | {"tags": ["flood", "vote"], "created_at": at(rng.randint(20, 30))} for each in posts[:20]]
    trial.add(edited).store.delete(pl.DataFrame(posts[20:60]).select("source", "id"))
    trial.run()
    assert trial.published() == in_one_run(tmp_path, edited + posts[60:], overrides)


def file_contents(trial):
    tables = trial.lake.root / "tables"
    return [path.read_bytes() for path in sorted(tables.glob(f"*/stream={trial.lake.stream}/**/*.parquet"))]


@examples(max_examples=6)
@given(seeds, any_settings, st.sampled_from([11, 25, 70]))
def test_sharded_windows(tmp_path, monkeypatch, seed, overrides, task_posts):
    monkeypatch.setattr(count_tasks, "MOST_SHARES", 3)
    whole, sharded = (Trial(tmp_path, overrides | own) for own in ({}, {"engine.task_posts": task_posts}))
    posts = [each for each in tagged_posts(seed, hours=(19, 29)) if at(22) <= each["created_at"] < at(26)]
    for trial in (whole, sharded):
        trial.add(posts).run()
    assert sharded.published() == whole.published()
    assert file_contents(sharded) == file_contents(whole) != []


def test_no_task_reads_a_large_window_whole(tmp_path, monkeypatch):
    crowd = [post(n, 0.5, text=f"word{n % 7} thing{n % 11}", author=f"account{n}") for n in range(300)]
    news = [post(n, 1.5, text=f"flood river place{n}", author=f"account{n}") for n in range(300, 330)]
    posts = crowd + [each | {"id": f"again{each['id']}", "created_at": at(1.5)} for each in crowd] + news
    whole, trial = in_one_run(tmp_path, posts, {}), Trial(tmp_path, {"engine.task_posts": 110}).add(posts)
    sizes, read = [], PostRange.read

    def measured(posts, columns, only=None):
        table = read(posts, columns, only)
        sizes.append(len(table) * ("text" in columns))
        return table

    monkeypatch.setattr(PostRange, "read", measured)
    monkeypatch.delattr(Incidence, "carriers")
    monkeypatch.delattr(Scene, "pairs")
    trial.run()
    assert trial.published() == whole
    assert max(sizes) == 110
    assert "flood" in trial.table("topics").filter(window_start=at(1), rank=1)["tags"][0]


@examples(max_examples=3)
@given(seeds, any_settings)
def test_hour_by_hour_from_cached_counts(tmp_path, seed, overrides):
    posts, trial = tagged_posts(seed, hours=(19, 29)), Trial(tmp_path, overrides)
    for hour in range(19, 29):
        if arrived := [each for each in posts if at(hour) <= each["created_at"] < at(hour + 1)]:
            trial.add(arrived).run(end=at(hour + 1))
    trial.run()
    assert trial.published() == in_one_run(tmp_path, posts, overrides)


@pytest.mark.spark
@examples(max_examples=4)
@given(seeds, any_settings, st.sampled_from([25, 300_000]))
def test_spark(tmp_path, seed, overrides, task_posts):
    posts = tagged_posts(seed)
    trial = Trial(tmp_path, overrides | {"engine.task_posts": task_posts}).add(posts)
    trial.run(engine="spark")
    assert trial.published() == in_one_run(tmp_path, posts, overrides)


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(3, mp_context=multiprocessing.get_context("spawn")) as pool:
        yield pool


@examples(max_examples=5)
@given(seeds, any_settings, st.integers(20, 25), st.integers(26, 32))
def test_overlapping_runs_at_the_same_time(tmp_path, processes, seed, overrides, early, late):
    posts = tagged_posts(seed)
    trial = Trial(tmp_path, overrides).add(posts)
    run = Groundswell(settings=trial.overrides).run
    ranges = [{"end": at(late)}, {"start": at(early)}, {"start": at(early), "end": at(late)}]
    for started in [processes.submit(run, only="topics", **bounds) for bounds in ranges]:
        started.result()
    assert trial.published() == in_one_run(tmp_path, posts, overrides)
    assert trial.plan().pending.is_empty()

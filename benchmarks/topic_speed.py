"""Speed and memory of the topics stage on simulated posts, beside what a user would write instead."""

import shutil
import statistics
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl

from groundswell import Groundswell
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages.topics.compute import count_windows
from groundswell.stages.topics.plan import plan_topics
from groundswell.times import ALL_TIME
from harness import WORK, baseline_seconds, groundswell, load, median_seconds, print_table, require_shared

LAKE = WORK / "lake"
PER_HOUR = 90_000
FIRST_HOUR = datetime(2020, 1, 6, tzinfo=UTC)
HEADER = ["Case", "Groundswell", "Alternative", "Ratio"]


def new_lake(*files, **settings):
    shutil.rmtree(LAKE, ignore_errors=True)
    api = Groundswell(LAKE, settings=settings)
    if files:
        groundswell("ingest", *files, "--lake", LAKE)
    return api


def compared(case, ours, name, theirs):
    return [case, f"{ours:.2f} s", f"{name}: {theirs:.2f} s", f"{theirs / ours:.1f}x"]


def pair_stage():
    """From the lake's files to every pair's counts and correlation, which is what the SQL computes."""
    posts = load("tags", 24, PER_HOUR)
    stream = Stream.open(new_lake(posts, **{"topics.method": "enblogue"}).settings)

    def count(engine):
        with stream.lake.staging() as folder:
            files = count_windows(plan_topics(stream, ALL_TIME), engine, folder).files["pairs"]
            return sum(pl.scan_ipc(file.path).select(pl.len()).collect().item() for file in files)

    for engine_name, baseline, name in [("local", "duckdb", "DuckDB"), ("spark", "spark", "Spark SQL")]:
        theirs, work = baseline_seconds(baseline, posts), partial(count, open_engine(engine_name, stream.settings))
        case = f"Pair stage, {engine_name}, warm: {work():,} pairs from 24 hours of {PER_HOUR:,} tagged posts"
        yield compared(case, median_seconds(work, 5, warm=True), name, theirs)


def whole_commands():
    posts = load("tags", 72, PER_HOUR)
    new_lake(posts)
    ours = groundswell("run", "--only", "topics", "--set", "topics.method=enblogue", "--lake", LAKE)
    case = f"`run --only topics`, `enblogue`, cold: 72 such hours ({ours.peak_gb:.1f} GB)"
    yield compared(case, ours.seconds, "DuckDB's pair query alone", baseline_seconds("duckdb", posts))

    posts = load("text", 12, PER_HOUR)
    new_lake()
    ours = groundswell("run", posts, "--only", "topics", "--lake", LAKE)
    case = f"`run FILES --only topics`, cold: 12 hours of {PER_HOUR:,} raw texts ({ours.peak_gb:.1f} GB)"
    yield compared(case, ours.seconds, "SigniTrend", baseline_seconds("signitrend", posts))


def one_more_hour(days, per_hour=1_000, repeats=7):
    """Median seconds to ingest an hour and publish its topics, in a warm process, where no start-up hides growth."""
    files = sorted(load("text", 24 * days + repeats, per_hour).iterdir())
    api = new_lake()
    api.run(*files[:-repeats], only="topics")
    times = []
    for file in files[-repeats:]:
        began = time.perf_counter()
        assert api.run(file, only="topics").windows.num_rows == 1
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def scaling():
    young, old = one_more_hour(16), one_more_hour(160)
    yield ["One more hour of 1,000 texts, in a lake 16 days old", f"{young:.2f} s"]
    yield ["The same, in a lake 160 days old", f"{old:.2f} s ({old / young - 1:+.0%})"]

    # The same posts over a year and over a month: the difference is what the extra hours cost.
    posts = pl.read_parquet(load("text", 2, 131_400))
    for days in (365, 30):
        spacing = timedelta(days=days) / posts.height
        file = WORK / "sparse.parquet"
        posts.with_columns(created_at=FIRST_HOUR + pl.int_range(pl.len()) * pl.lit(spacing)).write_parquet(file)
        new_lake(file)
        seconds = groundswell("run", "--only", "topics", "--lake", LAKE).seconds
        yield [f"Backfill of {posts.height:,} texts spread over {days} days, cold", f"{seconds:.1f} s"]

    new_lake(load("text", 1, 2_000_000))
    ours = groundswell("run", "--only", "topics", "--lake", LAKE)
    yield ["One window of 2,000,000 texts, cold", f"{ours.seconds:.1f} s, {ours.peak_gb:.1f} GB"]


if __name__ == "__main__":
    require_shared()
    parts = sys.argv[1:] or ["commands", "scaling", "pairs"]
    # Spark's session comes last, so that its idle JVM disturbs nothing.
    if "commands" in parts:
        print_table("Topics: whole commands", HEADER, whole_commands())
    if "scaling" in parts:
        print_table("Topics: scaling", ["Case", "Measured"], scaling())
    if "pairs" in parts:
        print_table("Topics: the pair stage", HEADER, pair_stage())
    shutil.rmtree(LAKE)

"""Times `groundswell run` with every stage and gate, as a cold command, against what a user would run instead.

whole_run.py [social] [long] [load] [late] [collections]    all unless given
"""

import shutil
import statistics
import sys
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import polars as pl

from groundswell import Groundswell
from harness import SHARED, WORK, command, groundswell, load, print_table, require_shared, shared_script
from scale import peopled

SOCIAL, FOLDER = SHARED / "data/streams/social.parquet", WORK / "whole-run"
LAPS, REPEATS = 3, 3
FEW, MANY = 10, 100
Row = tuple[str, float, str, float]


def run(*files: Path, start: Path | None = None, repeats: int = REPEATS) -> float:
    """The median time, each in a new lake or in a copy of `start`. The last lake stays."""
    times, lake = [], FOLDER / "lake"
    for _ in range(repeats):
        shutil.rmtree(lake, ignore_errors=True)
        if start:
            shutil.copytree(start, lake)
            # A copy's files have new times, so its first run reads them all.
            groundswell("run", "--only", "topics" if not files else "profiles", "--lake", lake)
        times.append(groundswell("run", *files, "--lake", lake).seconds)
    return statistics.median(times)


def bursts(posts: Path) -> float:
    return statistics.median(shared_script("baselines.py", "bursts", posts).seconds for _ in range(REPEATS))


def social() -> Iterator[Row]:
    yield "99,289 real tweets of ten weeks", run(SOCIAL), "The `bursts` script", bursts(SOCIAL)


def long() -> Iterator[Row]:
    """A full stop tells each lap's texts apart, or both programs would skip them as copies."""
    posts, moment = pl.read_parquet(SOCIAL), pl.col("created_at")
    span = timedelta(days=(posts["created_at"].max() - posts["created_at"].min()).days + 1)
    laps = [
        posts.with_columns(moment + lap * span, pl.col("id") + f"-{lap}", pl.col("text") + " ." * lap)
        for lap in range(LAPS)
    ]
    pl.concat(laps).write_parquet(path := FOLDER / "long.parquet")
    yield f"Those tweets {LAPS} times, one after another", run(path), "The `bursts` script", bursts(path)


def text_load() -> Iterator[Row]:
    posts = load("text", 12, 90_000)
    theirs = shared_script("baselines.py", "signitrend", posts).seconds
    yield "12 hours of 90,000 simulated posts", run(posts), "SigniTrend's topics alone", theirs


def late() -> Iterator[Row]:
    posts, whole = pl.read_parquet(SOCIAL).sort("created_at"), run(SOCIAL, repeats=1)
    start = (FOLDER / "lake").rename(FOLDER / "start")
    newest = posts["created_at"].max()
    one = posts.tail(1).with_columns(id=pl.lit("added"), text=pl.lit("The council opens a new library by the river"))
    one.with_columns(created_at=newest + timedelta(minutes=1)).write_parquet(new := FOLDER / "new.parquet")
    one.with_columns(created_at=newest - timedelta(days=61)).write_parquet(old := FOLDER / "old.parquet")
    imports = statistics.median(command(sys.executable, "-c", "import great_expectations").seconds for _ in range(3))
    yield "One new post in the tweets' lake", run(new, start=start), "Importing Great Expectations", imports
    yield "One post two months late", run(old, start=start), "The whole run", whole


def collections() -> Iterator[Row]:
    """Each post belongs to one of the few collections, and to one of the many."""
    posts = pl.concat(
        peopled(pl.read_parquet(path), hour) for hour, path in enumerate(sorted(load("text", 36, 3_000).iterdir()))
    )
    number, times = pl.int_range(pl.len()), {}
    marked = pl.format("{} #few{}x #many{}x", pl.col("text"), number % FEW, number % MANY)
    posts.with_columns(text=marked).write_parquet(path := FOLDER / "marked.parquet")
    for word, count in (("few", FEW), ("many", MANY)):
        project = Groundswell(lake=(start := FOLDER / word))
        project.ingest(path)
        for each in range(count):
            project.collect(f"{word}{each}", query=f"#{word}{each}x")
        times[count] = run(start=start)
    yield f"{posts.height:,} simulated posts in {MANY} collections", times[MANY], f"In {FEW}", times[FEW]


CASES = {"social": social, "long": long, "load": text_load, "late": late, "collections": collections}

if __name__ == "__main__":
    require_shared()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    # The first run after an install compiles the loops.
    run(SHARED / "data/crisis/boston.csv", repeats=1)
    rows = [row for name in sys.argv[1:] or CASES for row in CASES[name]()]
    shutil.rmtree(FOLDER)
    print_table(
        "The whole run",
        ["Input", "Seconds", "Against", "Its seconds", "Our time over its"],
        [(case, f"{ours:.1f}", other, f"{theirs:.1f}", f"{ours / theirs:.2f}") for case, ours, other, theirs in rows],
    )

"""One very large hour, and one very large collection, on the two-worker Spark cluster and locally.

    cluster.py hour [MILLIONS]     5 million simulated posts unless given, a fifth of them with a link
    cluster.py links [MILLIONS]    10 million simulated links unless given

It gives each stage's time and the largest process, and compares the two lakes' rows.
An interrupted run continues where it stopped.
"""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import polars as pl
import psutil

from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.lake.query.tables import table_files
from groundswell.stages.registry import stage, stage_names
from harness import WORK, groundswell, load, print_table, require_shared
from scale import EVENTS, peopled

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.stack import temporary_stack

SAMPLE_SECONDS = 0.2
SIZES = {"hour": 5_000_000, "links": 10_000_000}
LINKS_A_POST, POSTS_A_FILE = 10, 100_000


def one_hour(n_posts: int, folder: Path) -> None:
    """An event begins in it."""
    posts = pl.read_parquet(load("text", 1, n_posts) / "0000.parquet")
    peopled(posts, min(EVENTS)).write_parquet(folder / "hour.parquet")


def many_links(n_links: int, folder: Path) -> None:
    """No link repeats, which is the worst case. Ten to a post keep the earlier stages short."""
    number = pl.col("id").cast(pl.Int64)
    hours = sorted(load("text", -(-n_links // LINKS_A_POST // POSTS_A_FILE), POSTS_A_FILE).iterdir())
    for hour, path in enumerate(hours):
        pages = [number * LINKS_A_POST + place for place in range(LINKS_A_POST)]
        links = pl.concat_list(pl.format("https://news{}.example/dam/{}", page % 9973, page) for page in pages)
        posts = peopled(pl.read_parquet(path), hour).with_columns(links=links, text="Varnholt: " + pl.col("text"))
        posts.filter(number < n_links // LINKS_A_POST).write_parquet(folder / path.name)


@contextmanager
def largest_process(others: list[psutil.Process]) -> Iterator[list[float]]:
    """In GB, among the descendants of this process and of the `others`. It is sampled, so a brief peak can escape."""
    largest, is_over = [0.0], threading.Event()

    def watch() -> None:
        while not is_over.wait(SAMPLE_SECONDS):
            for parent in (psutil.Process(), *others):
                for process in parent.children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        largest[0] = max(largest[0], process.memory_info().rss / 2**30)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield largest
    finally:
        is_over.set()
        watcher.join()


def measure(engine: str, folder: Path, query: str | None, services: list[psutil.Process]) -> dict[str, list[str]]:
    saved, lake = folder / f"{engine}.json", ("--lake", folder / engine)
    figures = json.loads(saved.read_text()) if saved.exists() else {}
    steps = {"ingest": ["ingest", folder / "input"], **{name: ["run", "--only", name] for name in stage_names()}}
    for name in [name for name in steps if name not in figures]:
        with largest_process(services) as largest:
            done = groundswell(*steps[name], "--engine", engine, "--set", f"spark.slots={os.cpu_count()}", *lake)
        if name == "events" and query:
            groundswell("collect", "dam", "--query", query, *lake)
        figures[name] = [f"{done.seconds:.0f}", f"{max(largest[0], done.peak_gb):.2f}"]
        saved.write_text(json.dumps(figures))
        print(f"{datetime.now(UTC):%T}", engine, name, *figures[name], file=sys.stderr)
    return figures


def sums_of_rows(path: Path) -> dict[str, tuple[int, int]]:
    """Each table's number of rows and the sum of their hashes, since the tables do not fit in memory."""
    lake, sums = Lake.open(load_settings(overrides={"lake.path": path})), {}
    for table in (table for name in stage_names() for table in stage(name).tables):
        if files := table_files(lake, table):
            rows = pl.scan_parquet(list(map(os.fspath, files)), hive_partitioning=False).drop("run_id", strict=False)
            sums[table] = rows.select(pl.len(), sum=pl.struct(pl.all()).hash().sum()).collect(engine="streaming").row(0)
    return sums


def compare(case: str, size: int) -> None:
    if not (folder := WORK / f"cluster-{case}-{size}").exists():
        (folder / "input").mkdir(parents=True)
        # A command's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit({"hour": one_hour, "links": many_links}[case], size, folder / "input").result()
    # The posts with many links open a collection by themselves.
    query = EVENTS[min(EVENTS)] if case == "hour" else None
    with temporary_stack() as stack:
        stack.up("spark")
        with patch.dict(os.environ, stack.environment()):
            on_spark = measure("spark", folder, query, stack.processes())
    here = measure("local", folder, query, [])
    print_table(
        f"{size:,} simulated {'posts in one hour' if case == 'hour' else 'links in one collection'}",
        ["Step", "Cluster: seconds", "Largest process, GB", "Local: seconds", "GB"],
        [[name, *on_spark[name], *here[name]] for name in here],
    )
    ours, theirs = sums_of_rows(folder / "spark"), sums_of_rows(folder / "local")
    print("\nRows:", ", ".join(f"{table} {n_rows:,}" for table, (n_rows, _) in ours.items()))
    print("Tables that differ:", [table for table in ours | theirs if ours.get(table) != theirs.get(table)])
    shutil.rmtree(folder)


if __name__ == "__main__":
    require_shared()
    for name in sys.argv[1:2] or SIZES:
        compare(name, int(float(sys.argv[2]) * 1e6) if sys.argv[2:] else SIZES[name])

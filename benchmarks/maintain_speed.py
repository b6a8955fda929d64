"""Maintains a lake that a crawl has left with 3,000 small commits of simulated posts, as a cold process.

delta-rs's own compaction, vacuum and log clean-up are timed beside it, on a copy.
"""

import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from deltalake import write_deltalake

from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import WRITER, StoreTable
from groundswell.lake.key_index import KeyIndex
from harness import command, groundswell, print_table

POSTS_A_COMMIT, BETWEEN_COMMITS = 100, timedelta(minutes=5)
DELTA_RS = """
import sys, deltalake
table = deltalake.DeltaTable(sys.argv[1])
table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
table.optimize.compact()
table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
table.create_checkpoint()
table.cleanup_metadata()
"""


def make_lake(folder, n_commits):
    lake = Lake.open(load_settings(overrides={"lake.path": folder}), create=True)
    number = pl.int_range(n_commits * POSTS_A_COMMIT)
    posts = pl.select(
        id=number.cast(pl.String),
        created_at=datetime(2020, 1, 1, tzinfo=UTC) + number * (BETWEEN_COMMITS / POSTS_A_COMMIT),
        text=pl.format("a simulated post about {} and {}", number.hash(1), number.hash(2)),
        author=pl.format("author{}", number % 9973),
        source=pl.lit("file"),
        via=pl.lit("stream"),
        revised_at=datetime.now(UTC),
    )
    posts, table = contract("posts").conform(posts), StoreTable(lake, "posts")
    KeyIndex(lake.folder("store", "post_keys")).add(posts)
    opened = None
    for rows in posts.with_columns(stream=pl.lit("main"), date=pl.col("created_at").dt.date()).iter_slices(
        POSTS_A_COMMIT
    ):
        options = {"partition_by": ["stream", "date"], "mode": "append", "writer_properties": WRITER}
        write_deltalake(opened or table.path, rows, **options)
        opened = opened or table.opened()


if __name__ == "__main__":
    n_commits = int(sys.argv[1]) if sys.argv[1:] else 3000
    with TemporaryDirectory() as folder:
        lake, copy = Path(folder, "lake"), Path(folder, "copy")
        make_lake(lake, n_commits)
        shutil.copytree(lake / "store" / "posts", copy)
        count = ("sql", "SELECT count(text) FROM posts", "--lake", lake)
        runs = {
            "A query before": groundswell(*count),
            "`maintain --dry-run`": groundswell("maintain", "--dry-run", "--now", "--lake", lake),
            "`maintain --now`": groundswell("maintain", "--now", "--lake", lake),
            "delta-rs alone": command(sys.executable, "-c", DELTA_RS, copy),
            "The query after": groundswell(*count),
            "`maintain` again": groundswell("maintain", "--lake", lake),
            "`forget` one author": groundswell("forget", "author7", "--lake", lake),
        }
    rows = [(title, f"{run.seconds:.1f} s", f"{run.peak_gb:.2f} GB") for title, run in runs.items()]
    print_table(f"Maintenance after {n_commits:,} commits", ["Step", "Time", "Peak memory"], rows)

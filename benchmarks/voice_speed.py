"""`masir` on a million simulated authors and 20 million follow edges, against the same formula in DuckDB SQL."""

import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

from harness import WORK, command, print_table

DAY = datetime(2024, 5, 1, tzinfo=UTC)
FOLLOWS_AN_AUTHOR, AUTHORS_A_FETCH = 20, 50_000
AREA = '{"type": "Polygon", "coordinates": [[[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]]}'
SQL = """
WITH authors AS MATERIALIZED (
    SELECT row_number() OVER ()::INT AS voice, * FROM (
        SELECT source, author, count(*) AS n_posts, min(created_at) AS first_posted_at,
            1 / ((epoch_us(min(created_at)) - $start) / 60e6 + 1) AS recency,
            arg_max(author_followers, created_at) AS followers, arg_max(author_following, created_at) AS followees
        FROM read_parquet($members) GROUP BY source, author)
), edges AS MATERIALIZED (
    SELECT a.voice AS tail, b.voice AS head, a.recency AS tail_recency, b.recency AS head_recency
    FROM read_parquet($follows, hive_partitioning = false) f
    LEFT JOIN authors a ON a.source = f.source AND a.author = f.follower
    LEFT JOIN authors b ON b.source = f.source AND b.author = f.followee
), ins AS (SELECT head AS voice, count(*) AS listed, count(tail) AS n, sum(tail_recency) AS r FROM edges GROUP BY 1
), outs AS (SELECT tail AS voice, count(*) AS listed, count(head) AS n, sum(head_recency) AS r FROM edges GROUP BY 1
), places AS (
    SELECT source, author, avg((longitude BETWEEN 3 AND 4 AND latitude BETWEEN 6 AND 7)::INT) AS inside
    FROM read_parquet($posts, hive_partitioning = false) WHERE latitude IS NOT NULL GROUP BY source, author
), terms AS (
    SELECT source, author, n_posts, first_posted_at, recency, coalesce(inside, 0) AS place,
        coalesce(ins.r / ln(greatest(ins.n + 1, 2)), 0) AS follower_recency,
        coalesce(ins.n / ln(greatest(followers, ins.listed, 2)), 0) AS follower_interest,
        coalesce(outs.r / ln(greatest(outs.n + 1, 2)), 0) AS followee_recency,
        coalesce(outs.n / ln(greatest(followees, outs.listed, 2)), 0) AS followee_interest
    FROM authors LEFT JOIN ins USING (voice) LEFT JOIN outs USING (voice) LEFT JOIN places USING (source, author)
), scored AS (
    SELECT *, 0.21 * follower_recency + 0.10 * follower_interest + 0.23 * followee_recency + 0.04 * followee_interest
        AS social, 0.38 * recency + 0.02 * place + social AS score
    FROM terms
)
SELECT row_number() OVER (ORDER BY score DESC, first_posted_at) AS rank, * FROM scored
"""


def stream_at(root, method="masir"):
    from groundswell.config import load_settings
    from groundswell.lake import Lake
    from groundswell.lake.streams import Stream

    settings = load_settings(overrides={"lake.path": root, "voices.method": method})
    Lake.open(settings, create=True)
    return Stream.open(settings)


def simulate(root, n_authors):
    """Edges are stored as lists are fetched. A few accounts have many, and some of those listed never post."""
    import numpy as np
    import polars as pl

    from groundswell.lake.contracts import contract
    from groundswell.lake.delta import StoreTable
    from groundswell.lake.posts import PostStore
    from groundswell.lake.results import ResultTable, write_slice
    from groundswell.stages.collections.state import collections_file

    size, lake, rng = int(n_authors), stream_at(root).lake, np.random.default_rng(0)
    numbers = pl.Series(rng.permutation(2 * size))
    names = "user" + numbers.cast(pl.String) + "@host" + (numbers % 500).cast(pl.String) + ".example"
    n_posts, words = size * 3 // 2, pl.Series([f"w{number:x}" for number in range(20_000)])
    voices = rng.permutation(np.concatenate([np.arange(size), rng.integers(size, size=n_posts - size)]))
    posts = pl.DataFrame(
        {
            "author": names.gather(voices),
            "created_at": np.sort(rng.integers(86_400 * 10**6, size=n_posts)) + int(DAY.timestamp()) * 10**6,
            "text": pl.select(
                pl.concat_str([words.sample(n_posts, with_replacement=True, seed=n) for n in range(15)], separator=" ")
            ).to_series(),
            "author_followers": rng.lognormal(5, 2, size).astype(int)[voices],
            "author_following": rng.lognormal(5, 1, size).astype(int)[voices],
            "latitude": pl.Series(np.where(rng.random(n_posts) < 0.02, rng.uniform(5, 8, n_posts), np.nan)).fill_nan(
                None
            ),
        }
    ).with_columns(id=pl.int_range(n_posts), source=pl.lit("social"), longitude=pl.col("latitude") - 3)
    write_slice(
        contract("collection_posts").conform(posts),
        ResultTable(lake, "collection_posts").partition(DAY.date(), "flood"),
    )
    PostStore(lake).upsert(posts.with_columns(via=pl.lit("stream")))
    row = {"collection": "flood", "state": "open", "start": DAY, "area": AREA}
    write_slice(contract("collections").conform(pl.DataFrame([row])), collections_file(lake))

    n_edges = FOLLOWS_AN_AUTHOR * size
    own, other = (
        rng.integers(size, size=n_edges * 11 // 10),
        (2 * size * rng.random(n_edges * 11 // 10) ** 3).astype(int),
    )
    is_follower = rng.random(len(own)) < 0.5
    edges = pl.DataFrame(
        {
            "own": own,
            "is_follower": is_follower,
            "tail": np.where(is_follower, other, own),
            "head": np.where(is_follower, own, other),
        }
    )
    edges = edges.filter(pl.col("tail") != pl.col("head")).unique(["tail", "head"], maintain_order=True).head(n_edges)
    for fetch in edges.sort("own", "is_follower").iter_slices(FOLLOWS_AN_AUTHOR * AUTHORS_A_FETCH):
        rows = pl.DataFrame({"follower": names.gather(fetch["tail"]), "followee": names.gather(fetch["head"])})
        StoreTable(lake, "follows").append(
            contract("follows").conform(rows.with_columns(source=pl.lit("social"), seen_at=DAY))
        )
    (Path(root) / "complete").touch()


def timed(work):
    began, cpu = time.perf_counter(), time.process_time()
    work()
    beside = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    print(time.perf_counter() - began, time.process_time() - cpu + beside)


def formula(root):
    import polars as pl

    from groundswell.stages.voices.inputs import crowds_of, inputs_of
    from groundswell.stages.voices.method.numbering import Numbering
    from groundswell.stages.voices.method.ranking import rank_voices

    stream, output = stream_at(root), Path(root) / "ours.parquet"
    inputs = inputs_of(stream)["flood"]
    Numbering().add(pl.Series([1], dtype=pl.UInt64))  # Starts the compiler's runtime, which is start-up.

    def work():
        (crowd,) = crowds_of(stream.lake, [inputs], stream.settings.voices)
        (voices,) = rank_voices({"flood": crowd}, [(DAY.date(), "flood")], stream.settings.voices)
        voices.write_parquet(output, compression="snappy")

    timed(work)


def duckdb_sql(root):
    import duckdb

    patterns = {
        "members": "tables/collection_posts/*/*",
        "follows": "store/follows/stream=*",
        "posts": "store/posts/stream=*/date=*",
    }
    given = {name: f"{root}/{pattern}/*.parquet" for name, pattern in patterns.items()}
    copy = f"COPY ({SQL}) TO '{root}/duckdb.parquet' (COMPRESSION snappy)"
    timed(lambda: duckdb.execute(copy, given | {"start": int(DAY.timestamp()) * 10**6}))


def stage(root, method, lake="known"):
    from groundswell.collector import collect_seldom
    from groundswell.runtime.engines import open_engine
    from groundswell.stages.registry import stage
    from groundswell.times import ALL_TIME
    from groundswell.validator_host import host

    # As in the command.
    collect_seldom()
    host.is_beside = True
    stream = stream_at(root, method)
    for path in Path(root).glob("tables/voices/**/*.parquet"):
        path.unlink()
    if lake == "new":
        shutil.rmtree(stream.lake.folder("cache", "fingerprints"), ignore_errors=True)
    timed(lambda: stage("voices").advance(stream, ALL_TIME, open_engine("local", stream.settings)))


def agree(root):
    import polars as pl

    ours, theirs = (pl.read_parquet(f"{root}/{name}.parquet").sort("author")["score"] for name in ("ours", "duckdb"))
    if not ((ours - theirs).abs() <= 1e-9 * theirs).all():
        raise SystemExit("The scores differ.")


def measured(*arguments, repeats=3):
    """The median run's seconds, CPU seconds and peak memory."""
    runs = [command(sys.executable, __file__, *arguments) for _ in range(repeats)]
    return sorted((*map(float, run.stdout.split()), run.peak_gb) for run in runs)[repeats // 2]


def main(n_authors="1000000"):
    root = WORK / f"voices-{n_authors}"
    if not (root / "complete").exists():
        command(sys.executable, __file__, "simulate", root, n_authors)
    rows = {
        "DuckDB SQL": measured("duckdb_sql", root),
        "`masir`": measured("formula", root),
        "The stage with `masir`: also planning, the gate and its start-up": measured("stage", root, "masir", "new"),
        "The same, on follows that it has seen before": measured("stage", root, "masir"),
        "The stage with `witness`, which also reads the texts": measured("stage", root, "witness", "new"),
        "With `witness`, on follows that it has seen before": measured("stage", root, "witness"),
    }
    command(sys.executable, __file__, "agree", root)
    theirs = rows["DuckDB SQL"][0]
    print_table(
        f"{int(n_authors):,} simulated authors with {FOLLOWS_AN_AUTHOR} edges each, from Parquet to ranked Parquet",
        ["", "Seconds", "CPU seconds", "Peak GB", "Speed against DuckDB"],
        (
            [name, f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.2f}", f"{theirs / wall:.1f}x"]
            for name, (wall, cpu, peak) in rows.items()
        ),
    )


if __name__ == "__main__":
    steps = {step.__name__: step for step in (simulate, formula, duckdb_sql, stage, agree)}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](*sys.argv[2:])
    else:
        main(*sys.argv[1:])

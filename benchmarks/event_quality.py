"""Which collections open by themselves, under default settings, beside a short script that finds bursting words.

    python benchmarks/event_quality.py [streams] [held_out] [crises] [planted] [quiet]

`streams` are real and unmixed, with model-labelled events. `crises` and `planted` have crowd-labelled tweets.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import polars as pl

from groundswell import Groundswell
from groundswell.stages.events.method import bursts, judging, rules, tracker
from harness import SHARED, groundswell, load, print_table, require_shared, shared_script

DATA = SHARED / "data"
STREAMS = ("headlines", "swedish", "social")
MEASURES = ("found", "delay_hours", "repeats", "junk")
TRIED = {"HARM_GAIN": (0, 0.5, 2), "DOUBT": (0.05, 0.2), "NEAR_MISS": (0.5, 0.85), "LIKELY": (0.65, 0.85)}
QUIET_LOADS = [("text", 336, 30), ("tags", 336, 30), ("text", 72, 2_000), ("text", 6, 200_000)]
MEMBERS = """SELECT collection, opened_at, event_id, id, created_at
    FROM collections JOIN collection_posts USING (collection)"""


@contextmanager
def run_on(path: Path) -> Iterator[Callable[[str], pl.DataFrame]]:
    """Gives a function that queries the lake."""
    with tempfile.TemporaryDirectory() as folder:
        groundswell("run", path, "--lake", folder, "--only", "collections")
        yield lambda query: pl.DataFrame(Groundswell(folder).sql(query))


def weeks_of(times: pl.Series) -> float:
    return (times.max() - times.min()) / timedelta(weeks=1)


def nights(members: pl.DataFrame, stream: str) -> dict[str, float]:
    """The figures of the public scorer, and the collections a week."""
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        members.write_ndjson(file.name)
        scored = json.loads(
            shared_script("score.py", "nights", file.name, DATA / "streams/truth.csv.gz", stream).stdout
        )
    times = pl.read_parquet(DATA / f"streams/{stream}.parquet")["created_at"]
    return scored | {"a week": scored["collections"] / weeks_of(times)}


def cells(figures: dict[str, float]) -> list[str]:
    return [f"{figures[name]:.2f}" for name in (*MEASURES, "a week")]


def streams() -> None:
    rows = []
    for stream in STREAMS:
        path = DATA / f"streams/{stream}.parquet"
        with run_on(path) as sql:
            rows.append([stream, "Groundswell", *cells(nights(sql(MEMBERS), stream))])
        baseline = pl.read_ndjson(shared_script("baselines.py", "bursts", path).stdout.encode())
        rows.append([stream, "`bursts`", *cells(nights(baseline, stream))])
    print_table("Collections on real streams", ["Stream", "Method", *MEASURES, "A week"], rows)


def held_out() -> None:
    """Changes one constant at a time. The change that does best on two streams is scored on the third."""
    changes = [("HARM_GAIN", judging.HARM_GAIN), *((name, value) for name in TRIED for value in TRIED[name])]
    figures = {stream: list(_with_each(changes, stream)) for stream in STREAMS}
    rows = []
    for stream in STREAMS:
        others = pl.concat(pl.DataFrame(figures[other]).with_row_index() for other in STREAMS if other != stream)
        means = others.group_by("index").agg(pl.col("found", "delay_hours").mean())
        best = means.sort(-pl.col("found"), "delay_hours", "index")["index"][0]
        rows.append([stream, "{} = {:.2f}".format(*changes[best]), *cells(figures[stream][best])])
    print_table("Fitted on the other two streams", ["Stream", "Chosen", *MEASURES, "A week"], rows)
    bare = changes.index(("HARM_GAIN", 0))
    rows = [[stream, *cells(figures[stream][bare])] for stream in STREAMS]
    print_table("With no gain for words of harm", ["Stream", *MEASURES, "A week"], rows)


def _with_each(changes: list[tuple[str, float]], stream: str) -> Iterator[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        groundswell("run", DATA / f"streams/{stream}.parquet", "--lake", f"{folder}/base", "--only", "topics")
        for number, (name, value) in enumerate(changes):
            lake = Groundswell(shutil.copytree(f"{folder}/base", f"{folder}/{number}"))
            with ExitStack() as patches:
                for module in (bursts, judging, rules, tracker):
                    if hasattr(module, name):
                        patches.enter_context(patch.object(module, name, value))
                lake.run(only=["collections"])
            yield nights(pl.DataFrame(lake.sql(MEMBERS)), stream)


def crises() -> None:
    rows = []
    for crisis in ("boston", "sandy"):
        truth = pl.read_csv(DATA / f"crisis/{crisis}.truth.csv", infer_schema=False).filter(label="on-topic")["id"]
        with run_on(DATA / f"crisis/{crisis}.csv") as sql:
            members, firsts = sql(MEMBERS), dict(sql("SELECT event_id, first_post_id FROM events").rows())
        sizes = members.group_by("collection", "event_id").agg(pl.len(), hits=pl.col("id").is_in(truth.implode()).sum())
        _, event_id, size, hits = sizes.sort("hits").row(-1)
        first = "none" if firsts[event_id] is None else "on topic" if firsts[event_id] in truth else "off topic"
        rows.append([crisis, sizes.height, f"{hits / size:.2f}", f"{hits / len(truth):.2f}", first])
    print_table("One crisis among chatter", ["Crisis", "Collections", "Precision", "Recall", "First report"], rows)


def planted() -> None:
    """A collection is a crisis's if most of its posts are."""
    rows, truth = [], pl.read_csv(DATA / "onsets/truth.csv", infer_schema=False)
    for stream in "abc":
        own = truth.filter(stream=stream)
        with run_on(DATA / f"onsets/{stream}.parquet") as sql:
            members = sql(MEMBERS)
            listed = sql(
                "SELECT event_id AS collection, id FROM event_posts JOIN events USING (event_id) WHERE kind = 'news'"
            )
        opened, listed = (_per_crisis(posts, own) for posts in (members, listed))
        rows.append(
            [
                stream,
                own["crisis"].n_unique(),
                len(listed),
                len(opened),
                (opened > 1).sum(),
                members["collection"].n_unique(),
            ]
        )
    header = ["Stream", "Crises", "Listed as news", "With a collection", "With more than one", "All collections"]
    print_table("Small crises planted in two busy weeks", header, rows)


def _per_crisis(members: pl.DataFrame, truth: pl.DataFrame) -> pl.Series:
    shares = members.join(truth, on="id", how="left").group_by("collection", "crisis").len()
    return (
        shares.filter(2 * pl.col("len") > pl.col("len").sum().over("collection"))["crisis"].drop_nulls().unique_counts()
    )


def quiet() -> None:
    """Nothing happens in a simulated load, or in a real stream whose posts have been given each other's times."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = {f"simulated {kind}, {hours} hours of {n:,}": load(kind, hours, n) for kind, hours, n in QUIET_LOADS}
        for stream in STREAMS:
            paths[f"{stream}, shuffled"] = path = Path(folder) / f"{stream}.parquet"
            posts = pl.read_parquet(DATA / f"streams/{stream}.parquet")
            posts.with_columns(pl.col("created_at").shuffle(0)).write_parquet(path)
        for name, path in paths.items():
            with run_on(path) as sql:
                weeks = weeks_of(sql("SELECT created_at FROM posts")["created_at"])
                rows.append([name, f"{weeks:.1f}", sql("SELECT collection FROM collections").height])
    print_table("Quiet streams", ["Stream", "Weeks", "Collections"], rows)


if __name__ == "__main__":
    require_shared()
    for case in (streams, held_out, crises, planted, quiet):
        if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
            case()

"""Precision and recall of collections' members, against plain query matching, on crowd-labelled crisis tweets.

Each crisis gets a collection from its first labelled post, under a query that names it. `crisis` is one event among
chatter. `mixed` is 13 crises at once, five of them floods, which invites drift. `rare` hides them in a large stream;
there the collections that events open by themselves are scored too, each against the crisis it holds most of.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from groundswell.config import load_settings
from groundswell.ingest import ingest
from groundswell.lake import Lake
from groundswell.lake.query.tables import read_table
from groundswell.stages import pipeline
from groundswell.stages.collections.openings import open_by_hand
from harness import SHARED, print_table, require_shared

DATA = SHARED / "data"
CRISES = {
    "boston": ["boston marathon bombing", "boston explosion", "boston"],
    "sandy": ["hurricane sandy", "sandy", "hurricane"],
}
NAMES = {
    "2012_Colorado_wildfires": "colorado wildfire",
    "2012_Guatemala_earthquake": "guatemala sismo",
    "2012_Philipinnes_floods": "philippines floods",
    "2012_Venezuela_refinery": "amuay refinería",
    "2013_Australia_bushfire": "nsw bushfires",
    "2013_Boston_bombings": "boston marathon explosion",
    "2013_Colorado_floods": "colorado floods",
    "2013_LA_airport_shootings": "lax shooting",
    "2013_Manila_floods": "manila floods",
    "2013_Queensland_floods": "queensland floods",
    "2013_Sardinia_floods": "sardegna alluvione",
    "2013_Singapore_haze": "singapore haze",
    "2013_Typhoon_Yolanda": "typhoon yolanda",
}
METHODS = ("all words", "any word", "collection")
HEADER = [f"{method}: P / R / F1" for method in METHODS]


def measures(taken: pl.Series, relevant: pl.Series) -> tuple[float, float, float]:
    hits = taken.is_in(relevant.implode()).sum()
    return hits / len(taken) if len(taken) else 1, hits / len(relevant), 2 * hits / (len(taken) + len(relevant))


def scored(file: Path, cases: dict[str, pl.Series], *, by_events: bool = False) -> dict[str, list[tuple[float, ...]]]:
    """`cases` maps each query to the ids of its posts. Returns the measures of each method, by query."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(overrides={"lake.path": folder, "collections.max_open": 50 * by_events})
        ingest([file], settings)
        lake = Lake.open(settings)
        posts = read_table(lake, "posts")
        for number, (query, relevant) in enumerate(() if by_events else cases.items()):
            open_by_hand(
                lake, f"c{number}", query, posts.filter(pl.col("id").is_in(relevant.implode()))["created_at"].min()
            )
        pipeline.run(pipeline.Request(settings, only=["collections"]), say=lambda _: None)
        members, results = read_table(lake, "collection_posts"), {}
        for name, query, start, end in (
            read_table(lake, "collections").select("collection", "query", "start", "end").rows()
        ):
            taken = members.filter(collection=name)["id"]
            relevant = max(cases.values(), key=lambda ids: measures(taken, ids)[0]) if by_events else cases[query]
            if by_events and measures(taken, relevant)[0] < 0.05:
                continue  # The background has real news of its own, without labels.
            has = [pl.col("text").str.to_lowercase().str.contains(word, literal=True) for word in query.lower().split()]
            then = posts.filter(pl.col("created_at") >= start, pl.col("created_at") < end if end else True)
            plain = [then.filter(combined(has))["id"] for combined in (pl.all_horizontal, pl.any_horizontal)]
            results[query] = [measures(ids, relevant) for ids in (*plain, taken)]
    return results


def labelled(truth: Path, column: str, **where: str) -> dict[str, pl.Series]:
    rows = pl.read_csv(truth, infer_schema=False).filter(True, **where)
    return {query: rows.filter(pl.col(column) == crisis)["id"] for crisis, query in NAMES.items()}


def report(title: str, results: dict[str, list[tuple[float, ...]]], *, shows_each: bool) -> None:
    means = [
        tuple(sum(column) / len(column) for column in zip(*method, strict=True))
        for method in zip(*results.values(), strict=True)
    ]
    rows = [*(results.items() if shows_each else ()), (f"mean of {len(results)}", means)]
    cells = [[name, *(" / ".join(f"{value:.2f}" for value in three) for three in methods)] for name, methods in rows]
    print_table(title, ["query", *HEADER], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["crisis", "mixed", "rare", "events"])
    parser.add_argument("--each", action="store_true", help="a row for every query")
    args = parser.parse_args()
    require_shared()
    if "crisis" in args.cases:
        results = {}
        for name, queries in CRISES.items():
            truth = pl.read_csv(DATA / "crisis" / f"{name}.truth.csv", infer_schema=False).filter(label="on-topic")
            results |= scored(DATA / "crisis" / f"{name}.csv", dict.fromkeys(queries, truth["id"]))
        report("Members: one crisis among chatter", results, shows_each=True)
    if "mixed" in args.cases:
        cases = labelled(DATA / "stories" / "crises.truth.csv", "story")
        report("Members: 13 crises at once", scored(DATA / "stories" / "crises.jsonl.gz", cases), shows_each=args.each)
    stream, cases = DATA / "onsets" / "b.parquet", labelled(DATA / "onsets" / "truth.csv", "crisis", stream="b")
    if "rare" in args.cases:
        report("Members: crises hidden in a large stream", scored(stream, cases), shows_each=args.each)
    if "events" in args.cases:
        report("Members: collections that events opened", scored(stream, cases, by_events=True), shows_each=args.each)


if __name__ == "__main__":
    main()

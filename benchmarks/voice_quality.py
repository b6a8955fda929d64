"""Author ranking on three labelled crises: every method through the commands, and leave-one-out for the default."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.stages.voices.method.witness import LIFT, SIGNS, score
from harness import SHARED, groundswell, print_table, require_shared, shared_script

CASES = SHARED / "data" / "voices"
METHODS = ["masir", "eigenvector", "hits", "pagerank", "witness"]
GRID = [1, 2, 4, 8, 16, 32]


def rankings(case, folder):
    """Each method's rows, and its figure from the shared scorer."""
    lake, output = ("--lake", folder / case), folder / "voices.jsonl"
    groundswell("ingest", CASES / f"{case}.jsonl.gz", *lake)
    groundswell("collect", "crisis", *lake)
    for method in METHODS:
        groundswell("run", "--only", "voices", "--set", f"voices.method={method}", *lake)
        output.write_text(groundswell("voices", "crisis", "--format", "jsonl", *lake).stdout, encoding="utf-8")
        figures = json.loads(shared_script("score.py", "voices", output, CASES / f"{case}.truth.csv").stdout)
        yield pl.read_ndjson(output, infer_schema_length=None), figures["ndcg50"]


def ndcg50(voices, by):
    def discounted(order):
        gains = voices.sort(order, "first_posted_at", "author", descending=[True, False, False])["gain"].head(50)
        return (np.log2(1 + gains.to_numpy()) / np.log2(np.arange(len(gains)) + 2)).sum()

    return discounted(by) / discounted("gain")


def scored(voices, lift=LIFT):
    return pl.Series(score({name: voices[name].to_numpy() for name in ("contribution", "place", *SIGNS)}, lift))


def left_out(labelled):
    """For each case, the figure of the lift that does best on the two others."""
    figures = np.array([[ndcg50(voices, scored(voices, lift)) for lift in GRID] for voices in labelled])
    return [own[rest.argmax()] for own, rest in zip(figures, figures.sum(axis=0) - figures, strict=True)]


def main():
    cases = sorted(path.name.removesuffix(".jsonl.gz") for path in CASES.glob("*.jsonl.gz"))
    with tempfile.TemporaryDirectory() as folder:
        results = [dict(zip(METHODS, rankings(case, Path(folder)), strict=True)) for case in cases]
    labelled = [
        result["witness"][0]
        .join(pl.read_csv(CASES / f"{case}.truth.csv"), on="author", how="left")
        .with_columns(pl.col("gain").fill_null(0), pl.col("place", "audience").cast(pl.Float64))
        for case, result in zip(cases, results, strict=True)
    ]
    rows = {"post count": [ndcg50(voices, "n_posts") for voices in labelled]}
    rows |= {f"`{method}`": [result[method][1] for result in results] for method in METHODS}
    rows["`witness`, lift fitted on the other two"] = left_out(labelled)
    for part in [*SIGNS, "place"]:
        without = [voices.with_columns(pl.lit(1.0).alias(part)) for voices in labelled]
        rows[f"`witness` without `{part}`"] = [ndcg50(voices, scored(voices)) for voices in without]
    print_table(
        "NDCG of the top 50 authors, with no follower graph",
        ["Method", *cases, "Mean"],
        ([name, *(f"{figure:.3f}" for figure in [*figures, np.mean(figures)])] for name, figures in rows.items()),
    )


if __name__ == "__main__":
    require_shared()
    main()

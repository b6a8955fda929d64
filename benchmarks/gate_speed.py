"""CPU time of a gate on simulated rows, beside Great Expectations given the whole table and the same checks."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from groundswell import validator
from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.gates import evidence, gate
from groundswell.lake.gates.checks import checks_of
from groundswell.lake.gates.evidence import shown_together
from harness import print_table

START = datetime(2024, 1, 1, tzinfo=UTC)
SHORT_TEXT = {"type": "expect_column_value_lengths_to_be_between", "kwargs": {"column": "text", "max_value": 500}}


def simulated(table, n_rows):
    number, words = pl.col("n").cast(pl.String), pl.format("the river rises at gauge {}", "n")
    listed = {"tags": pl.concat_list(number, pl.lit("flood")), "post_ids": pl.concat_list(number)}
    columns = {
        "topics": {"window_start": START, "rank": pl.col("n") + 1, "topic_id": number, "label": words, "score": 1.0},
        "posts": {"source": pl.lit("file"), "id": number, "via": pl.lit("stream"), "created_at": START, "text": words},
    }[table] | {"n_posts": 3, "post_sources": ["file"]}
    return contract(table).conform(pl.select(n=pl.int_range(n_rows)).with_columns(**columns, **listed))


def least_cpu(work):
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def measure(table, n_rows, added):
    rows = simulated(table, n_rows)
    whole = validator.suite_of(json.dumps([*(each.configuration for each in checks_of(table)), *added]))

    def plainly():
        frame = shown_together(table, [evidence(table, rows, whole=True)]).to_pandas()
        assert validator.batch_definition().get_batch({"dataframe": frame}).validate(whole).success

    with TemporaryDirectory() as folder:
        (own := Path(folder, "expectations")).mkdir()
        if added:
            (own / f"{table}.json").write_text(json.dumps({"expectations": added}))
        settings = load_settings(overrides={"lake.path": Path(folder, "lake"), "gates.expectations": own})
        lake = Lake.open(settings, create=True)
        ours, plain = least_cpu(lambda: gate(lake, table, rows)), least_cpu(plainly)
    name = f"`{table}`" + ", with an expectation of the user's" * bool(added)
    return name, f"{n_rows:,}", f"{ours:.2f}", f"{plain:.2f}", f"{plain / ours:.1f}x"


if __name__ == "__main__":
    cases = [("topics", 20, []), ("topics", 100_000, []), ("posts", 100_000, []), ("posts", 100_000, [SHORT_TEXT])]
    header = ["Table", "Rows", "Gate, CPU s", "Great Expectations alone", "Ratio"]
    print_table("Gates", header, [measure(*case) for case in cases])

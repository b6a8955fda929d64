"""Turns the detector's verdicts and state into the tables' rows."""

import numpy as np
import polars as pl
from polars_hash import CryptographicHashingNameSpace

from groundswell.lake.contracts import contract
from groundswell.stages.stories.checkpoints import FIRST_POST, State
from groundswell.stages.stories.method.reading_queue import NEW, OUTSIDE
from groundswell.stages.stories.method.saved import FREE
from groundswell.stages.stories.method.source_rank import rank_sources, with_links
from groundswell.stages.stories.method.terms import Array

ID_CHARACTERS = 16


def story_rows(posts: pl.DataFrame, verdicts: Array, state: State) -> pl.DataFrame:
    """The columns of `stories` and of the verdicts. Brings the state's first posts and links up to date."""
    threshold, story, number = state.detector.rules.threshold, pl.col("story"), pl.col("number")
    rows = posts.hstack(_frame(verdicts)).with_columns(
        is_first=story == number,
        novelty=pl.when(story == FREE).then(0.0).otherwise(threshold / (threshold + pl.col("score"))),
        skipped=pl.when("is_dropped").then(pl.lit("overload")).when(story == FREE).then(pl.lit("no_terms")),
        story=pl.when(story == FREE).then(number).otherwise(story),
    )
    digest = CryptographicHashingNameSpace(pl.concat_str("source", "id", separator="\0")).sha2_256()
    fresh = rows.filter(story == number).with_columns(story_id=digest.str.head(ID_CHARACTERS))
    firsts = pl.concat([state.firsts, fresh.select(*FIRST_POST, "number")])
    cited = firsts.select("story_id", story="number", cites="id", cites_source="source", story_start="created_at")
    rows = rows.join(cited, on="story", how="left", maintain_order="left")
    rows = rows.with_columns(pl.when(story != number).then(pl.col("cites", "cites_source")))

    saved = state.detector.saved.stories
    state.firsts = firsts.filter(number.is_in(pl.Series(saved["number"][saved["stamp"] != FREE]).implode()))
    state.links = with_links(state.links, rows)
    return rows


def ledger_counts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("window_start").agg(
        pl.col("n_evicted", "n_unqueued").sum(),
        n_first_stories=pl.col("is_first").sum(),
        n_hurried=pl.col("is_hurried").sum(),
        n_dropped=pl.col("is_dropped").sum(),
    )


def current_tables(state: State) -> dict[str, pl.DataFrame]:
    """The tables that describe the stream as it stands."""
    saved = state.detector.saved.stories
    queued = _frame(saved[saved["queue_part"] != OUTSIDE]).join(state.firsts, on="number").sort("number")
    part = pl.when(pl.col("queue_part") == NEW).then(pl.lit("new")).otherwise(pl.lit("old"))
    tables = {"reading_queue": queued.with_columns(part=part), "source_ranks": rank_sources(state.links)}
    return {name: contract(name).conform(rows) for name, rows in tables.items()}


def _frame(records: Array) -> pl.DataFrame:
    return pl.DataFrame({name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()})

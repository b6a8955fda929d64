"""Turns the detector's verdicts and state into the tables' rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
from polars_hash import CryptographicHashingNameSpace

from groundswell.lake.contracts import contract
from groundswell.lake.gates import Evidence, evidence
from groundswell.paths import LakePath
from groundswell.runtime.spilling import spill, spilled
from groundswell.spooling import compacted
from groundswell.stages.stories.checkpoints import FIRST_POST, State
from groundswell.stages.stories.method.reading_queue import NEW, OUTSIDE
from groundswell.stages.stories.method.saved import FREE
from groundswell.stages.stories.method.source_rank import rank_sources, with_links
from groundswell.stages.stories.method.terms import Array
from groundswell.text.tags.arrays import offsets_of
from groundswell.times import Grid

ID_CHARACTERS = 16


@dataclass(frozen=True)
class Judged:
    """Consecutive posts, with all that their rows are made from."""

    posts: pl.DataFrame
    verdicts: Array
    firsts: pl.DataFrame
    """The first posts of their stories, by number."""
    n_words: Array
    words: Array
    """Each post's telling words, as places among those of its wave."""


@dataclass(frozen=True)
class Part:
    """The rows of a wave."""

    file: LakePath
    evidence: Evidence
    counts: pl.DataFrame
    """For the ledger, by `window_start`."""


def remember(state: State, posts: pl.DataFrame, verdicts: Array) -> pl.DataFrame:
    """Brings the state's first posts and links up to date. Returns the first posts of these posts' stories."""
    story, saved = _stories_of(verdicts), state.detector.saved.stories
    is_own = story == verdicts["number"]
    digest = CryptographicHashingNameSpace(pl.concat_str("source", "id", separator="\0")).sha2_256()
    fresh = posts.filter(is_own).with_columns(story_id=digest.str.head(ID_CHARACTERS), number=story[is_own])
    firsts = pl.concat([state.firsts, compacted(fresh[[*FIRST_POST, "number"]])], rechunk=True)
    numbers = firsts["number"].to_numpy()
    cited = pl.when(pl.Series(~is_own)).then(firsts["source"][np.searchsorted(numbers, story)])
    state.links = with_links(state.links, posts.select("source", cites_source=cited).filter(verdicts["story"] != FREE))
    state.firsts = firsts.filter(np.isin(numbers, saved["number"][saved["stamp"] != FREE]))
    return firsts.filter(np.isin(numbers, story))


def make_rows(grid: Grid, threshold: float, folder: LakePath, judged: LakePath) -> Part:
    words, pieces = spilled(judged)
    rows = pl.concat(story_rows(piece, words, threshold) for piece in pieces)
    rows = rows.with_columns(window_start=grid.start_of(grid.step_of(pl.col("created_at"))))
    counts = rows.group_by("window_start").agg(
        pl.col("n_evicted", "n_unqueued").sum(),
        n_first_stories=pl.col("is_first").sum(),
        n_hurried=pl.col("is_hurried").sum(),
        n_dropped=pl.col("is_dropped").sum(),
    )
    table = contract("stories").conform(rows)
    return Part(spill(table, folder), evidence("stories", table), counts)


def story_rows(judged: Judged, words: pl.Series, threshold: float) -> pl.DataFrame:
    """The columns of `stories` and of the verdicts."""
    story, number = pl.col("story"), pl.col("number")
    first = judged.firsts[np.searchsorted(judged.firsts["number"].to_numpy(), _stories_of(judged.verdicts))]
    terms = pa.LargeListArray.from_arrays(offsets_of(judged.n_words), words.to_arrow().take(judged.words))
    is_citing = (story != number) & (story != FREE)
    return judged.posts.hstack(_frame(judged.verdicts)).with_columns(
        is_first=story == number,
        novelty=pl.when(story == FREE).then(0.0).otherwise(threshold / (threshold + pl.col("score"))),
        skipped=pl.when("is_dropped").then(pl.lit("overload")).when(story == FREE).then(pl.lit("no_terms")),
        story_id=first["story_id"],
        story_start=first["created_at"],
        cites=pl.when(is_citing).then(first["id"]),
        cites_source=pl.when(is_citing).then(first["source"]),
        terms=pl.Series(terms),
    )


def current_tables(state: State) -> dict[str, pl.DataFrame]:
    """The tables that describe the stream as it stands."""
    saved = state.detector.saved.stories
    queued = _frame(saved[saved["queue_part"] != OUTSIDE]).join(state.firsts, on="number").sort("number")
    part = pl.when(pl.col("queue_part") == NEW).then(pl.lit("new")).otherwise(pl.lit("old"))
    tables = {"reading_queue": queued.with_columns(part=part), "source_ranks": rank_sources(state.links)}
    return {name: contract(name).conform(rows) for name, rows in tables.items()}


def _stories_of(verdicts: Array) -> Array:
    """A post that was not compared has a story of its own."""
    return np.where(verdicts["story"] == FREE, verdicts["number"], verdicts["story"])


def _frame(records: Array) -> pl.DataFrame:
    return pl.DataFrame({name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()})

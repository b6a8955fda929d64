"""From crowds to their rows in `voices`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from groundswell.config.voices import VoiceSettings
from groundswell.lake.contracts import contract
from groundswell.stages.voices.method.centrality import centrality
from groundswell.stages.voices.method.crowd import Columns, Crowd
from groundswell.stages.voices.method.masir import masir
from groundswell.stages.voices.method.witness import witness
from groundswell.text.tags.arrays import offsets_of
from groundswell.times import DAY, midnight

# Sums of floats differ in their last digits between machines, which must not decide a tie.
SIGNIFICANT_DIGITS = 12


def rank_voices(
    crowds: Mapping[str, Crowd], keys: Sequence[tuple[date, str]], settings: VoiceSettings
) -> list[pl.DataFrame]:
    """For each day and collection, the ranking at the day's end. Of two with one score, the first to post leads."""
    own = [crowds[name].before(midnight(day) + DAY) for day, name in keys]
    rows = _ranked(own, keys, settings) if any(own) else contract("voices").empty()
    return [rows[first:last] for first, last in pairwise(accumulate(map(len, own), initial=0))]


def _ranked(crowds: Sequence[Crowd], keys: Sequence[tuple[date, str]], settings: VoiceSettings) -> pl.DataFrame:
    """Each crowd is scored apart, so that no sum depends on the others."""
    scored, sizes = [_scored(crowd, settings) for crowd in crowds if crowd], np.array(list(map(len, crowds)))
    numbers = np.repeat(np.arange(len(crowds), dtype=np.int32), sizes)

    def joined(name: str) -> pl.Series:
        """Takes the column out of `scored`, so that the table is never held twice."""
        column = pl.Series(name, np.concatenate([each.pop(name) for each in scored]), nan_to_null=True)
        return column.round_sig_figs(SIGNIFICANT_DIGITS) if column.dtype.is_float() else column

    score = joined("score")
    order = pl.DataFrame({"crowd": numbers, "score": -score}).select(
        pl.arg_sort_by("crowd", "score", maintain_order=True)
    )[:, 0]
    with ThreadPoolExecutor(2) as pool:
        parts = list(pool.map(lambda name: joined(name)[order], list(scored[0])))
    rows = pl.concat(crowd.names for crowd in crowds)[order].with_columns(
        score[order],
        *parts,
        *pl.DataFrame(keys, ["date", "collection"], orient="row")[numbers],
        rank=np.arange(1, len(numbers) + 1) - offsets_of(sizes)[numbers],
        method=pl.lit(settings.method),
    )
    return contract("voices").conform(rows)


def _scored(crowd: Crowd, settings: VoiceSettings) -> Columns:
    if settings.method == "witness":
        values = witness(crowd)
    else:
        values = masir(crowd, settings.weights) if settings.method == "masir" else centrality(crowd, settings.method)
    return values | {"n_posts": np.bincount(crowd.posts["voice"])}

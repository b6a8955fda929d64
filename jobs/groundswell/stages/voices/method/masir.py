"""MASIR's prominence score (Bizid et al., section 3.4)."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import polars as pl

from groundswell.config.voices import MasirWeights
from groundswell.stages.voices.method.crowd import Crowd, Floats
from groundswell.stages.voices.method.numbering import Numbers

TERMS = list(MasirWeights.model_fields)
SOCIAL_TERMS = TERMS[2:]
MICROSECONDS_A_MINUTE = 60e6


def masir(crowd: Crowd, weights: MasirWeights) -> pl.DataFrame:
    """A row for each author: the six terms, `social` and `score`."""

    def weighted(names: list[str]) -> pl.Expr:
        return pl.sum_horizontal(pl.col(name) * getattr(weights, name) for name in names)

    return terms(crowd).with_columns(social=weighted(SOCIAL_TERMS), score=weighted(TERMS))


def terms(crowd: Crowd) -> pl.DataFrame:
    delay = crowd.authors.select((pl.col("first_posted_at") - crowd.scene.start).dt.total_microseconds())
    recency = 1 / (delay.to_series().to_numpy() / MICROSECONDS_A_MINUTE + 1)
    followers, followees = crowd.follows.tails, crowd.follows.heads
    values = {"recency": recency, "place": _place(crowd)}
    with ThreadPoolExecutor(2) as pool:
        sides = pool.map(_over_edges, (followees, followers), (followers, followees), (recency, recency))
        totals = {"follower": crowd.n_followers(), "followee": crowd.n_followees()}
        for (name, n_all), side in zip(totals.items(), sides, strict=True):
            n_on_topic, their_recency = side.T
            values[f"{name}_recency"] = their_recency / _log(n_on_topic + 1)
            values[f"{name}_interest"] = n_on_topic / _log(n_all)
    return pl.DataFrame(values)


@numba.njit(cache=True, nogil=True)
def _over_edges(own: Numbers, others: Numbers, recency: Floats) -> Floats:
    """For each author, how many edges they have, and the summed recency at the other ends."""
    sums = np.zeros((len(recency), 2))
    for edge in range(len(own)):
        sums[own[edge], 0] += 1
        sums[own[edge], 1] += recency[others[edge]]
    return sums


def _place(crowd: Crowd) -> Floats:
    if crowd.scene.area is None:
        return np.zeros(len(crowd))
    is_inside = crowd.scene.area.holds(crowd.located["latitude"], crowd.located["longitude"])
    return np.nan_to_num(crowd.means(crowd.located["voice"], is_inside))


def _log(counts: Floats) -> Floats:
    """The paper would divide by zero below 2."""
    return np.log(np.maximum(counts, 2))

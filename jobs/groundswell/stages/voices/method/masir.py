"""MASIR's prominence score (Bizid et al., section 3.4)."""

import numpy as np

from groundswell.compiling import compiled_allocating
from groundswell.config.voices import MasirWeights
from groundswell.stages.voices.method.crowd import Columns, Crowd, Floats
from groundswell.stages.voices.method.numbering import Numbers

TERMS = list(MasirWeights.model_fields)
SOCIAL_TERMS = TERMS[2:]
MICROSECONDS_A_MINUTE = 60e6


def masir(crowd: Crowd, weights: MasirWeights) -> Columns:
    """For each author, the six terms, `social` and `score`."""
    values = terms(crowd)
    for total, names in {"social": SOCIAL_TERMS, "score": TERMS}.items():
        values[total] = sum((values[name] * getattr(weights, name) for name in names), np.zeros(len(crowd)))
    return values


def terms(crowd: Crowd) -> Columns:
    recency = 1 / ((crowd.authors["at"] - crowd.start) / MICROSECONDS_A_MINUTE + 1)
    values = {"recency": recency, "place": np.nan_to_num(crowd.share_inside(is_exact=True))}
    sums = _over_edges(crowd.follows["voice"], crowd.follows["other"], recency).T
    for name, n_all, (n_on_topic, their_recency) in (
        ("follower", crowd.n_followers(), sums[1:3]),
        ("followee", crowd.n_followees(), sums[3:]),
    ):
        values[f"{name}_recency"] = their_recency / _log(n_on_topic + 1)
        values[f"{name}_interest"] = n_on_topic / _log(n_all)
    return values


@compiled_allocating
def _over_edges(followers: Numbers, followees: Numbers, recency: Floats) -> Floats:
    """For each author: their recency; how many follow them, and the summed recency of those; the same for followees."""
    sums = np.zeros((len(recency), 5))
    for voice in range(len(recency)):
        sums[voice, 0] = recency[voice]
    for edge in range(len(followers)):
        tail, head = followers[edge], followees[edge]
        sums[head, 1] += 1
        sums[head, 2] += sums[tail, 0]
        sums[tail, 3] += 1
        sums[tail, 4] += sums[head, 0]
    return sums


def _log(counts: Floats) -> Floats:
    """The paper would divide by zero below 2."""
    return np.log(np.maximum(counts, 2))

"""The paper's baselines. An edge goes from an author to each author whom they follow, mention or answer."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from groundswell.stages.voices.method.crowd import Columns, Crowd, Floats

DAMPING = 0.85
MOST_ROUNDS, TOLERANCE = 300, 1e-10


def centrality(crowd: Crowd, name: str) -> Columns:
    """Scores sum to 1."""
    tails, heads = (np.append(crowd.follows[end], crowd.relays[end]) for end in ("voice", "other"))
    links = csr_array((np.ones(len(tails)), (tails, heads)), shape=(len(crowd), len(crowd)))
    links.data[:] = 1
    return {"score": CENTRALITIES[name](links)}


def pagerank(links: csr_array) -> Floats:
    n_out = np.diff(links.indptr).clip(1)

    def step(score: Floats) -> Floats:
        passed: Floats = DAMPING * (links.T @ (score / n_out))
        return passed + float(1 - passed.sum()) / len(score)

    return _settled(step, links)


def hits(links: csr_array) -> Floats:
    """Authorities, not hubs."""
    return _settled(lambda score: links.T @ (links @ score), links)


def eigenvector(links: csr_array) -> Floats:
    """Adding the score to itself leaves the eigenvector as it is, and stops it from swinging or dying out."""
    return _settled(lambda score: score + links.T @ score, links)


def _settled(step: Callable[[Floats], Floats], links: csr_array) -> Floats:
    score = np.full(links.shape[0], 1 / links.shape[0])
    for _ in range(MOST_ROUNDS if links.nnz else 0):
        last, score = score, step(score)
        score /= score.sum()
        if np.abs(score - last).sum() < TOLERANCE:
            break
    return score


CENTRALITIES = {"pagerank": pagerank, "hits": hits, "eigenvector": eigenvector}

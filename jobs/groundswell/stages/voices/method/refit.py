"""Fits `masir`'s weights to ratings of authors, as the paper did."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import nnls

from groundswell.config.voices import MasirWeights
from groundswell.errors import InputError
from groundswell.stages.voices.method.masir import TERMS

FEWEST_RATINGS = 10


@dataclass(frozen=True)
class Fit:
    weights: MasirWeights
    n_ratings: int
    explained: float
    """The share of the ratings' variance that the fit explains."""
    unfitted: list[str]
    """Terms that are the same for every rated author. They keep their share."""


def fit_weights(rated: pl.DataFrame, before: MasirWeights) -> Fit:
    """Least squares of `rating` on the terms, with an intercept and no weight below 0. The weights sum to 1."""
    if rated.height < FEWEST_RATINGS:
        raise InputError(f"A fit needs at least {FEWEST_RATINGS} rated authors, and there are {rated.height}.")
    if rated["rating"].n_unique() == 1:
        raise InputError("Every author has the same rating, so there is nothing to fit.")
    varied = [name for name in TERMS if rated[name].n_unique() > 1]
    centred = rated.select(*varied, "rating").select(pl.all() - pl.all().mean()).to_numpy()
    spread = centred.std(axis=0)
    scaled = centred / spread
    slopes, residual = nnls(scaled[:, :-1], scaled[:, -1]) if varied else (np.zeros(0), 0)
    if not slopes.any():
        raise InputError(
            "None of masir's terms rises with these ratings. A higher rating must mean a better author, and "
            "the terms say little without follower lists."
        )
    slopes /= spread[:-1]
    old = before.model_dump()
    # Something is left for the fitted terms even if they had no weight before.
    old = old if any(old[name] for name in varied) else MasirWeights().model_dump()
    kept = {name: old[name] / sum(old.values()) for name in TERMS if name not in varied}
    fitted = dict(zip(varied, slopes / slopes.sum() * (1 - sum(kept.values())), strict=True))
    weights = MasirWeights(**{name: float(f"{weight:.4g}") for name, weight in (kept | fitted).items()})
    return Fit(weights, rated.height, 1 - residual**2 / rated.height, list(kept))

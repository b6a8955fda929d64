"""The thesis's score: the root mean square of chosen Quality Proxies."""

from collections.abc import Collection, Mapping

import polars as pl

from groundswell.config.seeds import Proxy


def parts(weights: Mapping[Proxy, float], flipped: Collection[Proxy] = ()) -> dict[Proxy, pl.Expr]:
    """What each proxy counts as, before its weight. Null counts as 0, also when flipped."""
    return {
        name: (1 - pl.col(f"qp_{name}") if name in flipped else pl.col(f"qp_{name}")).fill_null(0) for name in weights
    }


def norm(weights: Mapping[Proxy, float], flipped: Collection[Proxy] = ()) -> pl.Expr:
    """Each value is multiplied by its weight, and the result is scaled back into [0, 1]."""
    squares = [(weights[name] * value) ** 2 for name, value in parts(weights, flipped).items()]
    return (pl.sum_horizontal(squares) / sum(weight**2 for weight in weights.values())).sqrt()


def collection_score(seeds: pl.DataFrame, weights: Mapping[Proxy, float], flipped: Collection[Proxy] = ()) -> float:
    """The root mean square of a whole matrix, by which collections are compared."""
    return float(seeds.select((norm(weights, flipped) ** 2).mean().sqrt()).item() or 0)

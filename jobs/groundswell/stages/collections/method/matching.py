"""How much of a query a short text has, such as an article's title."""

from collections.abc import Collection, Iterator
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text.queries.literals import finder_of
from groundswell.text.queries.query import Query


def share_in(query: str, texts: pl.Series) -> NDArray[np.float64]:
    """The share of the query's words by the best alternative, years aside. It is 0 where an exclusion holds."""
    return next(shares_in([query], texts))


def shares_in(queries: Collection[str], texts: pl.Series) -> Iterator[NDArray[np.float64]]:
    """The same for each query. The texts are split once."""
    has = cache(finder_of(texts))
    for read in map(Query.of_all(queries).__getitem__, queries):
        shares = np.zeros(len(texts))
        for words in read.alternatives:
            shares = np.maximum(shares, np.mean(list(map(has, read.undated(words) or words)), axis=0))
        for words in read.excluded:
            shares[np.all(list(map(has, words)), axis=0)] = 0
        yield shares

"""How much of a query a short text has, such as an article's title."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.text.queries.literals import found_in
from groundswell.text.queries.query import Query


def share_in(query: str, texts: pl.Series) -> NDArray[np.float64]:
    """The share of the query's words by the best alternative, years aside. It is 0 where an exclusion holds."""
    read = Query.of(query)
    asked = [read.undated(words) or words for words in read.alternatives]
    has = found_in(texts, {word for words in (*asked, *read.excluded) for word in words})
    shares = np.zeros(len(texts))
    for words in asked:
        shares = np.maximum(shares, np.mean([has[word] for word in words], axis=0))
    for words in read.excluded:
        shares[np.all([has[word] for word in words], axis=0)] = 0
    return shares

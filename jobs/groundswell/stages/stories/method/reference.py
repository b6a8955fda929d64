"""Weighs terms for `okapi`, by the statistics of a fixed reference set."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.stages.stories.method.documents import Documents, strongest, weighed
from groundswell.stages.stories.method.terms import Array, Terms

K1 = 1.2
B = 0.75
UNKNOWN_IDF = 1.0


@dataclass(frozen=True)
class Reference:
    terms: Array
    idf: Array
    mean_bytes: float
    saved_terms: int

    @classmethod
    def of(cls, terms: Terms, saved_terms: int) -> "Reference":
        n_texts, (known, df) = len(terms.n_bytes), np.unique(terms.entries["term"], return_counts=True)
        mean_bytes = max(terms.n_bytes.sum(), 1) / max(n_texts, 1)
        return cls(known, np.log((n_texts - df + 0.5) / (df + 0.5)), mean_bytes, saved_terms)

    def weigh(self, terms: Terms, times: Array, vectors: Array) -> Documents:
        found, tf = pl.Series(terms.entries["term"].copy()), terms.entries["count"]
        idf = found.replace_strict(pl.Series(self.terms), pl.Series(self.idf), default=UNKNOWN_IDF).to_numpy()
        offsets, chosen = strongest(terms, (tf * idf).astype(np.float32), self.saved_terms)
        length = np.repeat(terms.n_bytes / self.mean_bytes, np.diff(offsets))
        weight = (K1 + 1) * tf[chosen] / (K1 * (1 - B + B * length) + tf[chosen])
        entries = weighed(terms, chosen, weight, weight * idf[chosen])
        return Documents(offsets, entries, np.zeros(len(times)), times, vectors)

"""How far each candidate is about the subject: the query words it has, and its likeness to the reference text."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from groundswell.stages.seeds.method.terms import Terms
from groundswell.stages.seeds.method.tokens import TEXTS_A_BATCH
from groundswell.text.queries.query import ANY_YEAR, Query
from groundswell.text.tags.arrays import Flags, Ints

Floats = NDArray[np.float64]
# A page with fewer words is a caption, a video or an error.
ENOUGH_WORDS = 50


def relevance_evidence(terms: Terms, query: Query, has_posts: Flags, is_excluded: Flags) -> pl.DataFrame:
    """heading_match, page_match and post_match are shares of the query, null where there is no such text."""
    counts, has_page = terms.counts, terms.lengths["page_text"] >= ENOUGH_WORDS
    heading = counts["address"] + counts["title"]
    in_heading, in_page, in_posts = _shares(terms, query)

    def documents(rows: slice) -> csr_array:
        posts = diags_array(1.0 - has_page[rows]) @ counts["text"][rows]
        return _unit_rows(heading[rows] + counts["page_text"][rows] + posts)

    if terms.reference.nnz:
        reference = terms.reference.toarray()[0]
        batches = (slice(start, start + TEXTS_A_BATCH) for start in range(0, len(has_page), TEXTS_A_BATCH))
        cosine = np.concatenate([documents(rows) @ reference for rows in batches]) / np.linalg.norm(reference)
    else:
        matches = in_heading + np.where(has_page, in_page, in_posts) if query.alternatives else np.ones(len(has_page))
        cosine = _cosine_to_the_others(documents(slice(None)), matches**2 * ~is_excluded, terms.query)
    return pl.DataFrame(
        {
            "heading_match": in_heading,
            "page_match": np.where(has_page, in_page, np.nan),
            "post_match": np.where(has_posts, in_posts, np.nan),
            "cosine": np.clip(cosine, 0, 1),
        },
        nan_to_null=True,
    )


def excluded(terms: Terms, query: Query) -> Flags:
    """The candidates that have all the words of an exclusion, in their address, title, page or posts."""
    return _has_any(terms, query.excluded)


def lacks_phrase(terms: Terms, query: Query) -> Flags:
    """The candidates that every alternative fails for want of a phrase."""
    return ~_has_any(terms, map(query.phrases_of, query.alternatives or [()]))


def _has_any(terms: Terms, groups: Iterable[Sequence[str]]) -> Flags:
    has_any = np.zeros(len(terms.lengths["text"]), np.bool_)
    for words in groups:
        has_any |= np.all([np.any([said[word] for said in terms.said.values()], axis=0) for word in words], axis=0)
    return has_any


def _shares(terms: Terms, query: Query) -> Floats:
    """The share of the best alternative in each candidate's heading, page and posts."""
    said, n_rows = terms.said, len(terms.lengths["text"])
    found = {
        word: np.stack([count + said["title"][word], said["page_text"][word], said["text"][word]])
        for word, count in said["address"].items()
    }

    def share(words: tuple[str, ...]) -> Floats:
        counts = np.stack([found[word] for word in words])
        # A word that the whole list has tells little.
        rarity = np.log1p((n_rows + 1) / (counts.any(axis=1).sum(axis=1) + 1))
        # One mention in a whole page may be in passing.
        present = np.minimum(counts / np.array([[1], [2], [1]]), 1)
        shares: Floats = np.average(present, axis=0, weights=rarity * [len(word.split()) for word in words])
        return shares

    best = np.zeros((3, n_rows))
    for words in query.alternatives:
        best = np.maximum(best, share(words))
        if query.may_omit_year(words):
            best = np.maximum(best, share(query.undated(words)) * (found[ANY_YEAR] == 0))
    return best


def _cosine_to_the_others(documents: csr_array, weights: Floats, query: Ints) -> Floats:
    """To the query and the weighted sum of all other rows, so that no link is its own evidence."""
    total = weights @ documents
    total[query] += 1
    dots = documents @ total
    # What rounding leaves of a lone document must not pass for a reference.
    others_squared = np.maximum(total @ total - 2 * weights * dots + weights**2, 1e-6)
    cosine: Floats = (dots - weights) / np.sqrt(others_squared)
    return cosine


def _unit_rows(counts: csr_array) -> csr_array:
    """Counts are damped, so that repeating a word gains little."""
    damped = counts.astype(np.float64)
    damped.data = np.sqrt(damped.data)
    lengths = np.sqrt(counts.sum(axis=1, dtype=np.float64))
    damped.data /= np.repeat(np.maximum(lengths, 1), np.diff(damped.indptr))
    return damped

"""How far each candidate is about the subject: the query words it has, and its likeness to the reference text."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl

from groundswell.stages.seeds.method.lists import LIST, Floats, Lists, Shard
from groundswell.stages.seeds.method.terms import Said, sum_by_stem, terms_of
from groundswell.text.queries.query import ANY_YEAR, Query
from groundswell.text.tags.arrays import Flags


def add_relevance(lists: Lists) -> None:
    """`match` is the share of the query in all of a link's texts. The others are null where there is no such text."""
    lists.add(_evidence)
    if lists.total(lambda shard: np.isnan(shard.array("cosine"))).any():
        _add_cosine_to_the_others(lists)


def _evidence(shard: Shard) -> pl.DataFrame:
    terms = terms_of(shard)
    found = np.hstack([_of_query(*each) for each in terms.said()])
    in_heading, in_page, in_posts, in_any, in_pairs, has_query, is_excluded, has_phrase = found
    # A curator who lists a link has seen more of it than its words.
    is_listed, has_posts = (
        shard.select(
            is_listed=pl.col("origins").list.contains("curator").fill_null(False),
            has_posts=pl.col("text").is_not_null(),
        )
        .to_numpy()
        .T
    )
    is_excluded = (is_excluded > 0) & ~is_listed
    reference = terms.of_stems("reference")
    length = np.sqrt(terms.by_list(reference**2).astype(np.float32))
    matches = np.where(has_query, in_heading + np.where(terms.has_page, in_page, in_posts), 1)
    return pl.DataFrame(
        {
            "match": in_any,
            "pair_match": in_pairs,
            "heading_match": in_heading,
            "page_match": np.where(terms.has_page, in_page, np.nan),
            "post_match": np.where(has_posts, in_posts, np.nan),
            "cosine": np.clip(terms.documents @ reference / np.where(length > 0, length, np.nan), 0, 1),
            "reference_weight": matches**2 * ~is_excluded,
            "has_query": has_query > 0,
            "has_page": terms.has_page,
            "is_excluded": is_excluded,
            "lacks_phrase": has_phrase == 0,
        },
        nan_to_null=True,
    )


def _of_query(query: Query, said: Said, n_rows: int) -> Floats:
    def has_any(groups: Iterable[Sequence[str]]) -> Flags:
        """All the words of any group, in the address, title, page or posts."""
        found = np.zeros(n_rows, np.bool_)
        for words in groups:
            found |= np.all([_anywhere(said, word) for word in words], axis=0)
        return found

    shares, in_pairs = _shares(query, said, n_rows), []
    for words in query.alternatives:
        # The query's neighbouring words that are neighbours in a candidate too.
        found = [_anywhere(said, pair) for pair in map("+".join, combinations(words, 2)) if pair in said["text"]]
        # A single word or phrase has no neighbour, and must not lose by that.
        in_pairs.append(np.mean(found, axis=0) if found else shares[3] * has_any([words]))
    has_phrase = has_any(map(query.phrases_of, query.alternatives or [()]))
    has_query = np.full(n_rows, bool(query.alternatives))
    return np.vstack([shares, np.max(in_pairs or [shares[3]], axis=0), has_query, has_any(query.excluded), has_phrase])


def _anywhere(said: Said, word: str) -> Flags:
    return np.asarray(sum(field[word] for field in said.values()) > 0)


def _shares(query: Query, said: Said, n_rows: int) -> Floats:
    """The share of the best alternative in each candidate's heading, page and posts, and in the three together."""
    found = {
        word: np.stack([count + said["title"][word], said["page_text"][word], said["text"][word]])
        for word, count in said["address"].items()
    }

    def share(words: tuple[str, ...]) -> Floats:
        # One mention in a whole page may be in passing.
        present = np.minimum(np.stack([found[word] for word in words]) / np.array([[1], [2], [1]]), 1)
        present = np.concatenate([present, present.max(axis=1, keepdims=True)], axis=1)
        # The list was chosen by the query, so a word that is rare in it is no more telling than a common one.
        shares: Floats = np.average(present, axis=0, weights=[len(word.split()) for word in words])
        return shares

    best = np.zeros((4, n_rows))
    for words in query.alternatives:
        best = np.maximum(best, share(words))
        if query.may_omit_year(words):
            is_undated = np.vstack([found[ANY_YEAR] == 0, ~found[ANY_YEAR].any(axis=0)])
            best = np.maximum(best, share(query.undated(words)) * is_undated)
    best[3] = best.max(axis=0)
    return best


def _add_cosine_to_the_others(lists: Lists) -> None:
    """With no reference text: to the query and the weighted sum of all other rows, so no link is its own evidence."""
    sum_by_stem(lists, "centre", lambda shard, terms: shard.array("reference_weight") @ terms.documents)
    lists.add(_dots)
    squares = lists.total(lambda shard: shard.array("reference_weight") * shard.array("dot"))
    lists.add(partial(_cosine, squares))


def _dots(shard: Shard) -> pl.DataFrame:
    terms = terms_of(shard)
    centre = shard.kept("centre") + terms.of_stems("is_asked")
    return pl.DataFrame(
        {"dot": terms.documents @ centre, "query_dot": terms.by_list(centre * terms.of_stems("is_asked"))}
    )


def _cosine(squares: Floats, shard: Shard) -> pl.DataFrame:
    weights, dots, given = map(shard.array, ("reference_weight", "dot", "cosine"))
    centre_squared = squares[shard.array(LIST)] + shard.array("query_dot")
    # What rounding leaves of a lone document must not pass for a reference.
    others_squared = np.maximum(centre_squared - 2 * weights * dots + weights**2, 1e-6)
    cosine = np.clip((dots - weights) / np.sqrt(others_squared), 0, 1)
    return pl.DataFrame({"cosine": np.where(np.isnan(given), cosine, given)})

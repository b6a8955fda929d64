"""Learns which words, besides the whole query, mark a post as a collection's.

A word is judged by the posts that it alone would bring in, from their other words. Those must read like the members,
so a word that several events share, such as "flood", stays out however often the members use it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from groundswell.stages.collections.method.terms import Terms
from groundswell.text.tags.arrays import Flags

Floats = NDArray[np.float32]

FEWEST_POSTS = 3
# Added to each count that a share is taken of, so that a few posts prove little.
DOUBT = 3
ACCOMPANIED_FROM = 0.25
RARELY_ACCOMPANIED_FROM = 0.02
SURGE_FROM = 4
COMMON_WORDS, OVERLAP_FROM = 20, 0.55
LEAST_SHARE, LEAST_LIFT, LIKENESS_FROM, STANDARD_ERRORS = 0.1, 2, 0.5, 2
SYNONYM_FROM = 0.4
ROUNDS = 2
TELLING_FROM, TELLING_LIFT = 0.5, 4


def sufficient_words(terms: Terms, has_word: Flags, usual_shares: Floats, is_core: Flags, is_query: Flags) -> Flags:
    """Which of a query's words need no other.

    `has_word` has a row for each post and a column for each word. `usual_shares` are the words' before the event.
    """
    has_surged = has_word.mean(axis=0) >= SURGE_FROM * usual_shares
    has_word, is_core = has_word & terms.is_distinct[:, None], is_core & terms.is_distinct
    is_sufficient = np.zeros(has_word.shape[1], np.bool_)
    if is_core.sum() < FEWEST_POSTS - 1:
        return is_sufficient
    # Each word that is found sufficient vouches for more posts, and so for the other words.
    for _ in is_sufficient:
        is_member = is_core | has_word[:, is_sufficient].any(axis=1)
        new = [
            word
            for word in np.flatnonzero(~is_sufficient)
            if _stands_alone(terms, has_word[:, word], has_surged[word], is_member, is_query)
        ]
        if not new:
            break
        is_sufficient[new] = True
    return is_sufficient


def needs_no_year(has_word: Flags, has_both: Flags, earlier_share: float) -> bool:
    """Whether a word came with the event and is hardly ever dated, as in "sandy 2012" but not "euro 2024"."""
    is_undated = has_both.sum() + 1 < RARELY_ACCOMPANIED_FROM * has_word.sum()
    return bool(is_undated and has_word.mean() >= SURGE_FROM * earlier_share)


def learnt_terms(terms: Terms, is_core: Flags, is_query: Flags) -> Flags:
    is_learnt = np.zeros_like(is_query)
    for _ in range(ROUNDS):
        is_member = is_core | (terms.count_in_posts(is_learnt) > 0)
        inside, outside = is_member & terms.is_distinct, ~is_member & terms.is_distinct
        if min(inside.sum(), outside.sum()) < FEWEST_POSTS:
            break
        is_new = _marks(terms.matrix, inside, outside, is_query | is_learnt)
        if not is_new.any():
            break
        is_learnt |= is_new
    return is_learnt


def telling_terms(terms: Terms, is_member: Flags) -> Flags:
    """The terms that mostly members use. One proves little, but learning does not take them all."""
    inside, outside = is_member & terms.is_distinct, ~is_member & terms.is_distinct
    n_in, n_out = _posts_with_each(terms.matrix, inside), _posts_with_each(terms.matrix, outside)
    # Where nearly every post is a member, as on a hashtag's timeline, they would have most of any word.
    is_lifted = n_in * outside.sum() > TELLING_LIFT * (n_out + 0.5) * inside.sum()
    is_telling: Flags = (n_in / (n_in + n_out + DOUBT) >= TELLING_FROM) & is_lifted
    return is_telling


def _stands_alone(terms: Terms, has_word: Flags, has_surged: bool, is_member: Flags, is_query: Flags) -> bool:
    """Whether many of its posts are members anyway, or some are and the rest came with the event or read alike."""
    accompanied = has_word & is_member
    share = float(accompanied.sum() / (has_word.sum() + DOUBT - 1))
    return share >= ACCOMPANIED_FROM or (
        share >= RARELY_ACCOMPANIED_FROM
        and (has_surged or _overlap(terms.matrix, has_word & ~is_member, accompanied, is_query) >= OVERLAP_FROM)
    )


def _posts_with_each(matrix: sparse.csr_array, is_counted: Flags) -> Floats:
    counts: Floats = is_counted.astype(np.float32) @ matrix
    return counts


def _overlap(matrix: sparse.csr_array, alone: Flags, accompanied: Flags, is_query: Flags) -> float:
    """How far the posts with a word alone share their commonest words with those that have more of the query."""
    counts = _posts_with_each(matrix[alone], alone[alone])
    common = np.flatnonzero(~is_query & (counts >= FEWEST_POSTS))
    if not len(common) or accompanied.sum() < 2 * FEWEST_POSTS:
        return 0
    # Ties are all kept, so that the order of the terms cannot matter.
    common = common[counts[common] >= np.sort(counts[common])[-COMMON_WORDS:][0]]
    own = counts[common] / alone.sum()
    theirs = _posts_with_each(matrix[accompanied], accompanied[accompanied])[common] / accompanied.sum()
    return float(np.minimum(own, theirs).sum() / own.sum())


def _marks(matrix: sparse.csr_array, inside: Flags, outside: Flags, is_known: Flags) -> Flags:
    """The terms that members favour, and whose other posts read more like members than like the rest."""
    n_in, n_out = _posts_with_each(matrix, inside), _posts_with_each(matrix, outside)
    share, use = n_in / (n_in + n_out + DOUBT), n_in / inside.sum()
    is_favoured = (n_in >= FEWEST_POSTS) & (share >= LEAST_SHARE) & (use > LEAST_LIFT * (n_out + 0.5) / outside.sum())
    tried = np.flatnonzero(is_favoured & (n_out > 0) & ~is_known)
    is_mark = np.zeros_like(is_known)
    if not len(tried):
        return is_mark
    base = inside.sum() / (inside.sum() + outside.sum())

    def weights(own: int) -> Floats:
        """How much likelier a term makes membership, leaving out the post that is being scored."""
        likelihood = (n_in - own + DOUBT * base) / (n_in + n_out - 1 + DOUBT)
        return np.where(is_known, 0, (likelihood - base).clip(0)).astype(np.float32)

    length, weight = matrix @ (~is_known).astype(np.float32), weights(0)
    total = np.where(inside, matrix @ weights(1), matrix @ weight)
    score = np.sqrt(total / length.clip(1))
    high, low = score[inside].mean(), score[outside].mean()
    posts, places = matrix[:, tried].nonzero()
    posts, places = posts[outside[posts]], places[outside[posts]]
    without_it = np.sqrt((total[posts] - weight[tried][places]).clip(0) / (length[posts] - 1).clip(1))
    mean = np.bincount(places, without_it, len(tried)) / n_out[tried]
    at_least = mean - STANDARD_ERRORS * score[inside].std() / np.sqrt(n_out[tried])
    # A word that goes with the query both ways, as "hurricane" does with "sandy", is another name for the topic.
    is_synonym = np.minimum(share, use)[tried] >= SYNONYM_FROM
    is_mark[tried] = is_synonym | ((high > low) & (at_least - low >= LIKENESS_FROM * (high - low)))
    return is_mark

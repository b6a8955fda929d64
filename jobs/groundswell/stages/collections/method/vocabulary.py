"""Learns which words, besides the whole query, mark a post as a collection's.

A word is judged by the posts that it alone would bring in, from their other words. Those must read like the members,
so a word that several events share, such as "flood", stays out however often the members use it.
"""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from groundswell.stages.collections.method.postings import Floats, common, union, without
from groundswell.stages.collections.method.terms import Terms
from groundswell.text.tags.arrays import Flags, Ints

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


def sufficient_words(
    terms: Terms, has_word: list[Ints], usual_shares: NDArray[np.floating], core: Ints, is_query: Flags
) -> Flags:
    """Which of a query's words need no other. `has_word` has each one's posts, and `usual_shares` are from before."""
    has_surged = np.array(list(map(len, has_word))) / terms.n_posts >= SURGE_FROM * usual_shares
    has_word, core = list(map(terms.distinct, has_word)), terms.distinct(core)
    is_sufficient = np.zeros(len(has_word), np.bool_)
    if len(core) < FEWEST_POSTS - 1:
        return is_sufficient
    # Each word that is found sufficient vouches for more posts, and so for the other words.
    for _ in is_sufficient:
        members = union(core, *compress(has_word, is_sufficient))
        new = [
            word
            for word in np.flatnonzero(~is_sufficient)
            if _stands_alone(terms, has_word[word], has_surged[word], members, is_query)
        ]
        if not new:
            break
        is_sufficient[new] = True
    return is_sufficient


def needs_no_year(terms: Terms, n_with_word: int, n_with_both: int, earlier_share: float) -> bool:
    """Whether a word came with the event and is hardly ever dated, as in "sandy 2012" but not "euro 2024"."""
    is_undated = n_with_both + 1 < RARELY_ACCOMPANIED_FROM * n_with_word
    return is_undated and n_with_word / terms.n_posts >= SURGE_FROM * float(earlier_share)


def learnt_terms(terms: Terms, core: Ints, is_query: Flags) -> Flags:
    is_learnt = np.zeros_like(is_query)
    for _ in range(ROUNDS):
        inside = terms.distinct(union(core, terms.having(is_learnt)))
        if min(len(inside), terms.n_texts - len(inside)) < FEWEST_POSTS:
            break
        is_new = _marks(terms, inside, is_query | is_learnt)
        if not is_new.any():
            break
        is_learnt |= is_new
    return is_learnt


def telling_terms(terms: Terms, members: Ints) -> Flags:
    """The terms that mostly members use. One proves little, but learning does not take them all."""
    n_inside, n_outside, n_in, n_out = _inside_and_outside(terms, terms.distinct(members))
    # Where nearly every post is a member, as on a hashtag's timeline, they would have most of any word.
    is_lifted = n_in * n_outside > TELLING_LIFT * (n_out + 0.5) * n_inside
    is_telling: Flags = (n_in / (n_in + n_out + DOUBT) >= TELLING_FROM) & is_lifted
    return is_telling


def _stands_alone(terms: Terms, has_word: Ints, has_surged: bool, members: Ints, is_query: Flags) -> bool:
    """Whether many of its posts are members anyway, or some are and the rest came with the event or read alike."""
    accompanied = common(has_word, members)
    share = len(accompanied) / (len(has_word) + DOUBT - 1)
    return share >= ACCOMPANIED_FROM or (
        share >= RARELY_ACCOMPANIED_FROM
        and (has_surged or _overlap(terms, without(has_word, members), accompanied, is_query) >= OVERLAP_FROM)
    )


def _inside_and_outside(terms: Terms, inside: Ints) -> tuple[np.int64, np.int64, Floats, Floats]:
    """How many distinct texts these and the others are, and how many of each have each term."""
    n_in, n_inside = terms.posts_with_each(inside), np.int64(len(inside))
    return n_inside, terms.n_texts - n_inside, n_in, terms.n_texts_with_each - n_in


def _overlap(terms: Terms, alone: Ints, accompanied: Ints, is_query: Flags) -> float:
    """How far the posts with a word alone share their commonest words with those that have more of the query."""
    counts = terms.posts_with_each(alone)
    usual = np.flatnonzero(~is_query & (counts >= FEWEST_POSTS))
    if not len(usual) or len(accompanied) < 2 * FEWEST_POSTS:
        return 0
    # Ties are all kept, so that the order of the terms cannot matter.
    usual = usual[counts[usual] >= np.sort(counts[usual])[-COMMON_WORDS:][0]]
    own = counts[usual] / np.float64(len(alone))
    theirs = terms.posts_with_each(accompanied)[usual] / np.float64(len(accompanied))
    return float(np.minimum(own, theirs).sum() / own.sum())


def _marks(terms: Terms, inside: Ints, is_known: Flags) -> Flags:
    """The terms that members favour, and whose other posts read more like members than like the rest."""
    n_inside, n_outside, all_in, all_out = _inside_and_outside(terms, inside)
    is_mark, known = np.zeros_like(is_known), np.flatnonzero(is_known)
    # A term that no member uses says nothing for membership.
    used = np.flatnonzero((all_in > 0) & ~is_known)
    n_in, n_out = all_in[used], all_out[used]
    share, use = n_in / (n_in + n_out + DOUBT), n_in / n_inside
    is_favoured = (n_in >= FEWEST_POSTS) & (share >= LEAST_SHARE) & (use > LEAST_LIFT * (n_out + 0.5) / n_outside)
    if not len(tried := used[is_tried := is_favoured & (n_out > 0)]):
        return is_mark
    base = n_inside / (n_inside + n_outside)

    def weights(own: int) -> Floats:
        """How much likelier a term makes membership, leaving out the post that is being scored."""
        every = np.zeros_like(all_in)
        every[used] = ((n_in - own + DOUBT * base) / (n_in + n_out - 1 + DOUBT) - base).clip(0)
        return every

    score = np.sqrt(terms.count_in(inside, weights(1)) / terms.count_in(inside, ~is_known).clip(1))
    high, low, sums, weight = score.mean(), 0.0, np.zeros(len(tried)), weights(0)
    telling = used[weight[used] > 0]
    for batch, is_outside in terms.texts_besides(inside):
        length = np.diff(batch.offsets).astype(np.float32) - batch.sums(known, np.ones(len(known), np.float32))
        total = batch.sums(telling, weight[telling])
        low += (np.sqrt(total / length.clip(1)) * is_outside).sum(dtype=np.float64) / n_outside
        places, posts = batch.posts_of(tried)
        without_it = np.sqrt((total[posts] - weight[tried[places]]).clip(0) / (length[posts] - 1).clip(1))
        sums += np.bincount(places, without_it * is_outside[posts], len(tried))
    at_least = sums / n_out[is_tried] - STANDARD_ERRORS * score.std() / np.sqrt(n_out[is_tried])
    # A word that goes with the query both ways, as "hurricane" does with "sandy", is another name for the topic.
    is_synonym = np.minimum(share, use)[is_tried] >= SYNONYM_FROM
    is_mark[tried] = is_synonym | ((high > low) & (at_least - low >= LIKENESS_FROM * (high - low)))
    return is_mark

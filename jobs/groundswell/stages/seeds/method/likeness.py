"""Pseudo-relevance feedback: the links that match the query best show which words and which hours are the subject's."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from groundswell.compiling import compiled_if_long
from groundswell.stages.seeds.method.lists import LIST, Floats, Lists, Shard
from groundswell.stages.seeds.method.terms import Terms, incidence, sum_by_stem, terms_of
from groundswell.text.tags.arrays import Ints, offsets_of

# News is on one story for about a day.
HOURS_APART = 24
# The cosine of two headlines that have two words of five in common, besides the query.
SAME_STORY_FROM = 0.4
# What rounding leaves of a lone link must not pass for evidence.
LEAST_SIZE, LEAST_BEST = 1e-9, 1e-6


def add_likeness(lists: Lists) -> None:
    """`in_words` and `in_time`, from 0 to 1. The other links count by their `feedback`."""
    n_links = lists.total(lambda shard: np.ones(len(shard.rows)))
    sum_by_stem(lists, "n_having", lambda _, terms: terms.has.sum(axis=0))
    lists.add(lambda shard: _sizes(n_links, shard))
    scales = lists.total(lambda shard: shard.array("scale") * (shard.array("size") > LEAST_SIZE))
    usual_scale = scales / np.maximum(lists.total(lambda shard: shard.array("size") > LEAST_SIZE), 1)
    sum_by_stem(lists, "wanted", lambda shard, terms: shard.array("feedback") * shard.array("scale") @ terms.has)
    lists.add(partial(_shared_words, n_links, usual_scale))
    lists.across(["in_words", "feedback", "created_at", "published_at"], _of_each_list)


def _rarity(n_links: Floats, shard: Shard, terms: Terms) -> Floats:
    rarity: Floats = np.log((n_links[terms.stems[LIST].to_numpy()] + 1) / (shard.kept("n_having") + 0.5))
    return rarity**2


def _sizes(n_links: Floats, shard: Shard) -> pl.DataFrame:
    terms = terms_of(shard)
    size = np.maximum(terms.has @ _rarity(n_links, shard, terms), LEAST_SIZE)
    # Half of a cosine's correction for length: the whole would favour a post of three words.
    return pl.DataFrame({"size": size, "scale": size**-0.25})


def _shared_words(n_links: Floats, usual_scale: Floats, shard: Shard) -> pl.DataFrame:
    """How many rare words each link shares with the query and with the other links."""
    terms, (weights, scale, size) = terms_of(shard), map(shard.array, ("feedback", "scale", "size"))
    wanted = shard.kept("wanted") + terms.of_stems("is_asked") * usual_scale[terms.stems[LIST].to_numpy()]
    shared = terms.has @ (wanted * _rarity(n_links, shard, terms))
    return pl.DataFrame({"in_words": scale * (shared - weights * scale * size)})


def _of_each_list(links: pl.DataFrame) -> pl.DataFrame:
    lists, shared, weights = (links[name].to_numpy() for name in (LIST, "in_words", "feedback"))
    times = links["created_at"].fill_null(links["published_at"]).dt.epoch("s").to_numpy()
    parts = [slice(*ends) for ends in pairwise([0, *np.flatnonzero(np.diff(lists)) + 1, len(lists)])]
    return pl.DataFrame(
        {
            # The root keeps one much-repeated story from flattening all the others.
            "in_words": np.sqrt(np.concatenate([_of_best(shared[rows]) for rows in parts])),
            "in_time": np.concatenate([_in_time(times[rows] / (HOURS_APART * 3600), weights[rows]) for rows in parts]),
        }
    )


def _in_time(times: Floats, weights: Floats) -> Floats:
    """How many of the other links came at about the same time. A link with no time gets the median."""
    known = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    if not len(known):
        return np.ones(len(times))
    days, own = times[known] - times[known[len(known) // 2]], weights[known]

    def from_earlier(at: Floats, counts: Floats) -> Floats:
        """The sum of counts x exp(-distance), in one pass."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.exp(np.logaddexp.accumulate(np.log(counts) + at) - at) - counts)

    # One more, so that chance does not decide in a short list.
    density = np.sqrt(_of_best(1 + from_earlier(days, own) + from_earlier(-days[::-1], own[::-1].copy())[::-1]))
    nearness = np.full(len(times), np.median(density) if len(known) < len(times) else 0.0)
    nearness[known] = density
    return nearness


def earlier_of_same_story(lists: Ints, stems: pl.Series) -> Ints:
    """For each of these sets, how many before it in its list say much the same."""
    has, firsts = incidence(stems), np.searchsorted(lists, lists)
    starts, counts = offsets_of(np.bincount(has.indices)), np.zeros(len(lists), np.int64)
    postings = starts, starts.copy(), np.empty(has.nnz, np.uint32)
    count = compiled_if_long(int((np.arange(len(lists)) - firsts).sum()), _count_same)
    count(has.indptr.astype(np.int64), has.indices.astype(np.uint32), firsts, postings, np.zeros(len(lists)), counts)
    return counts


def _count_same(offsets: Any, stems: Any, firsts: Any, postings: Any, shared: Any, counts: Any) -> None:
    """`postings` come to hold the earlier sets that have each stem."""
    starts, ends, having = postings
    for own in range(len(firsts)):
        for stem in stems[offsets[own] : offsets[own + 1]]:
            for other in having[starts[stem] : ends[stem]]:
                shared[other] += 1
            having[ends[stem]] = own
            ends[stem] += 1
        # A cosine that is just the threshold must reach it.
        least, n_same = (SAME_STORY_FROM**2 - 1e-12) * (offsets[own + 1] - offsets[own]), 0
        both, bounds = shared[firsts[own] : own], offsets[firsts[own] : own + 1]
        for other in range(len(both)):
            n_same += both[other] * both[other] > least * (bounds[other + 1] - bounds[other])
            both[other] = 0
        counts[own] = n_same


def _of_best(values: Floats) -> Floats:
    return np.clip(values / max(values.max(), LEAST_BEST), 0, 1)

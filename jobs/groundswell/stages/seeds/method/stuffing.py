"""Finds links that repeat the query, or pile up hashtags, to be found."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from groundswell.stages.seeds.method.lists import LIST, Floats, Shard
from groundswell.stages.seeds.method.terms import terms_of
from groundswell.text.tags.arrays import Ints, place_in_run

# A long text that stays on its subject keeps naming it.
LONGEST_POST, ARTICLE_SHARE = 100, 0.18
# How often honest text of each kind may use a query word, and the share of its words that repeats may then take.
ALLOWED = {
    "address": (2, 0.15),
    "slug": (1, 0.22),
    "title": (1, 0.22),
    "page_text": (2, ARTICLE_SHARE),
    "text": (2, 0.12),
}
HASHTAGS_ALLOWED = (3, 0.3)
# Suspicion is complete at this multiple of the allowed share.
CERTAIN_AT = 1.5


def stuffing(shard: Shard) -> pl.DataFrame:
    """From 0 to 1. A page that was read is not blamed for how others post it."""
    text, terms = pl.col("text"), terms_of(shard)
    n_texts, n_hashtags = shard.select(
        n_texts=pl.min_horizontal(pl.col("n_posts").fill_null(1), text.str.count_matches("\n", literal=True) + 1),
        n_hashtags=text.str.count_matches("#", literal=True).fill_null(0),
    )
    n_posts = np.maximum(n_texts.to_numpy(), 1)
    asked = np.flatnonzero(terms.of_stems("is_asked"))
    places = place_in_run(terms.stems[LIST].to_numpy()[asked])
    nth_asked = csr_array((np.ones(len(asked)), (asked, places)), (terms.stems.height, places.max(initial=0) + 1))
    found = {name: (counts @ nth_asked).toarray() for name, counts in terms.counts.items()}
    found["address"], suspicion = found["site"] + found["slug"], {}
    for name, (uses, share) in ALLOWED.items():
        surplus = _surplus(found[name], uses, n_posts if name == "text" else 1)
        allowed = np.where(terms.lengths[name] > LONGEST_POST * n_posts, ARTICLE_SHARE, share)
        suspicion[name] = _beyond(surplus / np.maximum(terms.lengths[name], 1), allowed)
    uses, share = HASHTAGS_ALLOWED
    piled = _beyond((n_hashtags.to_numpy() - uses * n_posts) / np.maximum(terms.lengths["text"], 1), share)
    suspicion["text"] = np.maximum(suspicion["text"], piled) * ~terms.has_page
    return pl.DataFrame({"stuffing": np.max(list(suspicion.values()), axis=0)})


def _surplus(found: Floats, uses: int, n_texts: Ints | int) -> Floats:
    """Repeats of the overused query words. Honest text may harp on one word, but stuffing repeats them all."""
    texts = np.reshape(n_texts, (-1, 1))
    n_found = np.count_nonzero(found, axis=1, keepdims=True)
    is_overused = found > (uses + (n_found == 1)) * texts
    surplus: Floats = (
        ((found - texts) * is_overused).sum(axis=1) * is_overused.sum(axis=1) / np.maximum(n_found[:, 0], 1)
    )
    return surplus


def _beyond(shares: Floats, allowed: Floats | float) -> Floats:
    return np.clip((shares / allowed - 1) / (CERTAIN_AT - 1), 0, 1)

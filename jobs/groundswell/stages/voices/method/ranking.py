"""From a crowd to its rows in `voices`."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl
import polars.selectors as cs

from groundswell.config.voices import Method, VoiceSettings
from groundswell.lake.contracts import contract
from groundswell.stages.voices.method.centrality import centrality
from groundswell.stages.voices.method.crowd import Crowd
from groundswell.stages.voices.method.masir import masir
from groundswell.stages.voices.method.relays import first_relays
from groundswell.stages.voices.method.witness import with_signs, witness

# Sums of floats differ in their last digits between machines, which must not decide a tie.
SIGNIFICANT_DIGITS = 12
COUNTED = ["source", "author", "created_at", "author_followers", "author_following"]
READ = ["id", "reply_to", "title", "text", "links", "mentions", "shares", "author_location"]


def columns_needed(method: Method) -> list[str]:
    return COUNTED if method == "masir" else COUNTED + READ


def rank_voices(crowd: Crowd, settings: VoiceSettings, ends: Iterable[datetime]) -> Iterator[pl.DataFrame]:
    """The ranking as of each end, best first. Of two with one score, the one who posted first leads."""
    scored: Callable[[Crowd], pl.DataFrame]
    if settings.method == "witness":
        crowd = with_signs(crowd, settings.radius_km)
        scored = partial(witness, relays=first_relays(crowd))
    elif settings.method == "masir":
        scored = partial(masir, weights=settings.weights)
    else:
        scored = partial(centrality, name=settings.method)
    return (_ranked(crowd.before(end), scored, settings) for end in ends)


def _ranked(crowd: Crowd, scored: Callable[[Crowd], pl.DataFrame], settings: VoiceSettings) -> pl.DataFrame:
    if not len(crowd):
        return contract("voices").empty()
    rows = crowd.authors.hstack(scored(crowd).with_columns(cs.float().round_sig_figs(SIGNIFICANT_DIGITS)))
    rows = rows.with_columns(n_posts=np.bincount(crowd.posts["voice"].to_numpy()))
    ranked = rows.sort("score", descending=True, maintain_order=True).with_row_index("rank", 1)
    return contract("voices").conform(ranked.with_columns(method=pl.lit(settings.method)))

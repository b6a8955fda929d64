"""Says in plain words why a seed ranks where it does. No reason names an author or quotes a post."""

from collections.abc import Mapping

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.config.seeds import Proxy, SeedSettings
from groundswell.stages.seeds.method.lists import LIST, Lists, Shard
from groundswell.stages.seeds.method.norm import parts
from groundswell.stages.seeds.method.topical import standing
from groundswell.text.tags.arrays import offsets_of

# What a high value of each proxy means, and a low one.
MEANINGS: dict[Proxy, tuple[str, str]] = {
    "replies": ("Much replied to", "Little replied to"),
    "shares": ("Much shared", "Little shared"),
    "likes": ("Much liked", "Little liked"),
    "author_popularity": ("Posted by a widely followed account", "Posted by a little-known account"),
    "domain_popularity": ("From a widely followed site", "From a little-known site"),
    "author_nearness": ("Posted from nearer the event than most", "Posted from far from the event"),
    "domain_nearness": ("From a site nearer the event than most", "From a site far from the event"),
    "earliness": ("Published close to the event's start", "Published long before or after the event's start"),
    "expertise": ("From a site that often covers the topic", "From a site that seldom covers the topic"),
    "retrievability": ("High in search results", "Hard to find by search"),
    "relevance": ("Reads like other coverage", "Reads unlike other coverage"),
    "reputation_broad": ("Wikipedia's articles on the topic cite its site", "Wikipedia seldom cites its site"),
    "reputation_narrow": (
        "Wikipedia's main article on the topic cites its site",
        "Wikipedia's main article seldom cites its site",
    ),
    "scarcity": ("One of few links from its site", "One of many links from its site"),
}
ORIGINS = {
    "curator": "On the curator's list",
    "wikipedia": "Cited by Wikipedia",
    "search": "Found by search",
    "voice": "From a tracked voice",
}
LINKED = "Linked from {} articles on {} sites"
FIRST_REPORT = "The first report of its story"
EXCLUDED = "Last: has what the query excludes"
WHOLE_QUERY, SOME_OF_QUERY = 0.999, 0.3
NOTABLE = 0.8
# Rounded, since a short text often has exactly this share of the best cosine.
ALIKE = round(2 / 3, 9)
PROMINENT = "Posted by one of the event's leading voices"
# The best 3 of 10 authors, or 31 of 1,000.
LEADING = 0.5


def add_norm_reasons(lists: Lists, settings: SeedSettings) -> None:
    """The chosen proxies on which the seed is in the list's top fifth, or in the upper half of both list and range."""
    flags = {}
    for name, value in parts(settings.chosen, settings.flipped).items():
        is_high = ((value >= 0.5) & (value >= value.median().over(LIST))) | (value > value.quantile(NOTABLE).over(LIST))
        flags[MEANINGS[name][name in settings.flipped]] = is_high
    lists.over(**flags)
    found = {words: pl.col(words) for words in flags}
    lists.add(lambda shard: _listed(shard, found, "Low or unknown on every chosen proxy").to_frame())


def topical_reasons(shard: Shard) -> pl.DataFrame:
    """What a curator most needs to know comes first."""
    own = pl.max_horizontal("heading_match", "page_match")
    best = pl.max_horizontal(own, "post_match")
    is_posted = pl.col("origins").list.contains("post")
    is_much_linked = pl.col("n_linking_sites").fill_null(0) > 1
    flags = {
        LINKED: pl.col("n_linking_sites") > 0,
        FIRST_REPORT: pl.col("is_first_report"),
        "Lowered: stuffed with keywords or hashtags": pl.col("stuffing") > 0,
        "Lowered: a copy of another seed": pl.col("is_copy"),
        "Lowered: matches little or none of the query": (best < SOME_OF_QUERY) & pl.col("has_query") & ~is_much_linked,
        "Matches the query": own >= WHOLE_QUERY,
        "Its posts match the query": (own < WHOLE_QUERY) & (best >= WHOLE_QUERY),
        "Matches part of the query": best.is_between(SOME_OF_QUERY, WHOLE_QUERY, closed="left"),
        MEANINGS["relevance"][0]: pl.col("of_best_relevance").round(9) > ALIKE,
        **{words: pl.col("origins").list.contains(origin) for origin, words in ORIGINS.items()},
        "Posted by many people": (pl.col("percentile_n_authors") >= NOTABLE) & (pl.col("n_authors") > 2) & is_posted,
        PROMINENT: pl.col("prominence") >= LEADING,
        MEANINGS["retrievability"][0]: pl.col("qp_retrievability") >= 0.1,
        "Wikipedia cites its site": pl.max_horizontal("qp_reputation_broad", "qp_reputation_narrow") > 0,
    }
    notable: tuple[Proxy, ...] = ("expertise", "domain_popularity", "author_popularity", "shares", "likes", "replies")
    for name in (*notable, "earliness", "author_nearness", "domain_nearness"):
        flags[MEANINGS[name][0]] = standing(name) >= NOTABLE
    flags["Lowered: its site has a better seed"] = (pl.col("place_in_site") > 1) & ~pl.col("is_copy")
    flags["Lowered: a better seed tells the same story"] = pl.col("is_retold")
    reasons = _listed(shard, flags, "Nothing sets it apart")
    if not shard.read("n_linking_sites").to_series().sum():
        return reasons.to_frame()
    counts = [pl.col("n_linking_articles").fill_null(pl.col("n_linking_sites")), pl.col("n_linking_sites")]
    linked = pl.format(LINKED, *counts).str.replace_all(r"\b(1 \w+)s\b", "$1")
    told = pl.when(counts[1] > 0).then(pl.concat_list(linked, pl.lit(reasons).list.slice(1))).otherwise(reasons)
    return shard.select(reasons=told)


def _listed(shard: Shard, flags: Mapping[str, pl.Expr], otherwise: str) -> pl.Series:
    """For each seed, the sentences whose condition holds."""
    holds = shard.select(**{words: flag.fill_null(False) for words, flag in flags.items()}).to_numpy()
    holds = np.column_stack([holds, ~holds.any(axis=1)])
    sentences = pa.array([*flags, otherwise]).take(np.nonzero(holds)[1])
    return pl.Series("reasons", pa.LargeListArray.from_arrays(offsets_of(holds.sum(axis=1)), sentences))

"""The default ranker: relevance first, then quality, then diversity."""

from dataclasses import dataclass

import polars as pl

# Sources that were asked for the subject, which is as telling as a post that names it.
VOUCHING_ORIGINS = ["wikipedia", "search", "curator", "voice"]
# What keeps off-topic links in order of quality.
LEAST_RELEVANCE = 0.02
LEFT_TO_SPAM = 0.1
LEFT_TO_COPY = 0.3
# A phrase's words in another order read much like it, so likeness alone would keep such a link high.
LEFT_WITHOUT_PHRASE = 0.3
RANKED = [
    *("qp_replies", "qp_shares", "qp_likes", "qp_author_popularity", "qp_domain_popularity"),
    *("qp_author_nearness", "qp_domain_nearness", "qp_earliness", "qp_expertise", "prominence"),
]


@dataclass(frozen=True)
class Weights:
    own_words: float = 1.0
    """Of the query's words in the address and title, and again in the page. Those in the posts weigh 1."""
    likeness: float = 1.0
    """Of the cosine to the reference text."""
    quality: float = 0.5
    """The share of a score that quality decides."""
    author: float = 3.0
    """Of the author's following within quality, where the site's reputation weighs 2."""
    prominence: float = 3.0
    """Of the rank of its posters among the collection's voices, also within quality."""
    diversity: float = 0.5
    """The share of its score that a domain's last link can lose."""


WEIGHTS = Weights()


def with_topical_score(seeds: pl.DataFrame, weights: Weights = WEIGHTS) -> pl.DataFrame:
    """`seeds` have the proxies, the relevance evidence, `site`, `stuffing`, and the row number of their `original`."""
    score, is_copy = pl.col("score"), pl.col("original") != pl.int_range(pl.len())
    # Ranking is slow, so each percentile is worked out once, as a column.
    seeds = seeds.with_columns(_percentile(pl.col(name)).alias(f"percentile_{name}") for name in RANKED)
    merit = ~pl.col("is_excluded") * _relevance(weights) * (1 - weights.quality * (1 - _quality(weights)))
    seeds = seeds.with_columns(score=merit * (1 - (1 - LEFT_TO_SPAM) * pl.col("stuffing")))
    # What speaks for a copy speaks for its original, unless that is spam.
    inherited = pl.when((pl.col("stuffing") == 0) & ~is_copy).then(score.max().over("original"))
    seeds = seeds.with_columns(score=pl.coalesce(inherited, score), is_copy=is_copy)
    best_first = seeds.select(pl.arg_sort_by("is_copy", -score.round(9), "url")).to_series()
    places = seeds.select("site")[best_first].select(pl.int_range(1, pl.len() + 1).over("site")).to_series()
    place = places.gather(best_first.arg_sort())
    seeds = seeds.with_columns(place_in_site=place).with_columns(
        score=score * (1 - weights.diversity * (1 - 1 / pl.col("place_in_site")))
    )
    of_copy = LEFT_TO_COPY * pl.min_horizontal(score, score.gather("original"))
    return seeds.with_columns(score=pl.when("is_copy").then(of_copy).otherwise(score))


def standing(name: str) -> pl.Expr:
    """A proxy's percentile, which one viral post cannot flatten. Unknown is the middle, unless all are unknown."""
    return pl.col(f"percentile_qp_{name}")


def _percentile(value: pl.Expr) -> pl.Expr:
    return pl.when(value.count() > 0).then(((value.rank() - 0.5) / value.count()).fill_null(0.5))


def _relevance(weights: Weights) -> pl.Expr:
    is_vouched = pl.any_horizontal(pl.col("origins").list.contains(origin) for origin in VOUCHING_ORIGINS)
    mean = _mean_of_known(
        (pl.col("heading_match"), weights.own_words),
        (pl.col("page_match"), weights.own_words),
        (pl.when(is_vouched).then(1.0).otherwise("post_match"), 1),
        (_of_best("relevance"), weights.likeness),
    )
    mean = (
        pl.when(pl.col("lacks_phrase") & ~is_vouched.fill_null(False)).then(LEFT_WITHOUT_PHRASE * mean).otherwise(mean)
    )
    return LEAST_RELEVANCE + (1 - LEAST_RELEVANCE) * mean


def _quality(weights: Weights) -> pl.Expr:
    """Who vouches for a link counts more than how much it was liked. A first report closes half the gap to 1."""
    cited = pl.mean_horizontal(_of_best("reputation_broad").sqrt(), _of_best("reputation_narrow").sqrt())
    mean = _mean_of_known(
        (standing("author_popularity"), weights.author),
        (pl.col("percentile_prominence"), weights.prominence),
        # A new event has no Wikipedia article yet.
        (pl.coalesce(cited, standing("domain_popularity")), 2),
        (_of_best("retrievability").sqrt(), 1),
        (standing("expertise"), 1),
        (standing("earliness"), 1),
        (pl.mean_horizontal(map(standing, ("replies", "shares", "likes"))), 0.5),
        (pl.mean_horizontal(map(standing, ("author_nearness", "domain_nearness"))), 0.5),
    ).fill_nan(0.5)
    return pl.when("is_first_report").then((mean + 1) / 2).otherwise(mean)


def _mean_of_known(*weighted: tuple[pl.Expr, float]) -> pl.Expr:
    known = pl.sum_horizontal(value.is_not_null() * weight for value, weight in weighted)
    return pl.sum_horizontal(value * weight for value, weight in weighted) / known


def _of_best(name: str) -> pl.Expr:
    """A proxy as a share of the list's best. Unknown is 0, unless no link has any."""
    value = pl.col(f"qp_{name}")
    return pl.when(value.max() > 0).then(value.fill_null(0) / value.max())

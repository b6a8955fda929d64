"""The default ranker: relevance first, then quality, then diversity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from groundswell.stages.seeds.method import likeness
from groundswell.stages.seeds.method.lists import LIST, ROW, Floats, Lists, Shard, divided
from groundswell.stages.seeds.method.terms import terms_of
from groundswell.text.tags.arrays import Ints

# Sources that were asked for the subject, which is as telling as a post that names it.
VOUCHING_ORIGINS = ["wikipedia", "search", "curator", "voice"]
# What keeps off-topic links in order of quality.
LEAST_RELEVANCE = 0.02
# Of the gap to a full score, for each site that links to a page: one leaves it below the reports, and five above.
GAINED_BY_SITE = 1 / 3
LEFT_TO_SPAM = 0.1
# To a copy, and to a link that has a phrase's words in another order.
LEFT_TO_IMITATION = 0.3
# Each pair of the best links is compared, so their number is fixed. An export takes 500 by default.
STORIES_HEAD = 500
RANKED = [
    *("qp_replies", "qp_shares", "qp_likes", "qp_author_popularity", "qp_domain_popularity"),
    *("qp_author_nearness", "qp_domain_nearness", "qp_earliness", "qp_expertise", "prominence", "n_authors"),
]
OF_BEST = ("relevance", "retrievability", "reputation_broad", "reputation_narrow")


@dataclass(frozen=True)
class Weights:
    """The fitted constants. The first four are beside the share of the query that a link has, which weighs 1."""

    heading: float = 0.1
    """Of the share that is in its address and title."""
    pairs: float = 0.3
    """Of the share of the query's neighbouring words that it has side by side."""
    feedback: float = 1.25
    """Of the rare words that it has in common with the best matches."""
    reference: float = 0.5
    """Of the `relevance` proxy."""
    sharpness: float = 8
    """A link counts as one of the best matches by its share of the query, to this power."""
    time: float = 0.25
    """What a link loses if none of the best matches came at about its time."""
    quality: float = 0.5
    """What a link of the lowest quality loses."""
    model: float = 0.04
    """Of a language model's log-odds, beside the logarithm of the score without it."""
    diversity: float = 0.1
    """The nth link of a domain, or of a story, is divided by n to this power."""


WEIGHTS = Weights()


def add_merit(lists: Lists, weights: Weights = WEIGHTS) -> None:
    """The links have the proxies, the relevance evidence, `stuffing`, and the row of their `original`."""
    # Repeating a text must not make it the subject.
    match = _checked(pl.col("match")) * ~(pl.col("is_excluded") | pl.col("is_copy")) * (1 - pl.col("stuffing"))
    lists.over(
        **{f"percentile_{name}": _percentile(pl.col(name)) for name in RANKED},
        **{f"of_best_{name}": _of_best(pl.col(f"qp_{name}")) for name in OF_BEST},
        feedback=divided(match, match.max().over(LIST)).fill_nan(_of_best(pl.col("qp_relevance")).fill_null(0))
        ** weights.sharpness,
    )
    likeness.add_likeness(lists)
    relevance = _raised(_relevance(weights), LEAST_RELEVANCE)
    # Editors who link to a page have read it, though it may not have one word of the query.
    support = 1 - (1 - GAINED_BY_SITE) ** pl.col("n_linking_sites").fill_null(0).cast(pl.Float64)
    relevance, quality = _raised(relevance, support), _raised(_quality(), support)
    honesty = ~pl.col("is_excluded") * _raised(1 - pl.col("stuffing"), LEFT_TO_SPAM)
    lists.add(lambda shard: shard.select(merit=relevance * _raised(quality, 1 - weights.quality) * honesty))
    lists.across(["merit", "original", "is_copy", "stuffing"], _inherited)


def _inherited(links: pl.DataFrame) -> pl.DataFrame:
    """What speaks for a copy speaks for its original, unless that is spam."""
    best = np.zeros(links.height)
    np.maximum.at(best, links["original"].to_numpy(), links["merit"].to_numpy())
    return links.select(merit=pl.when((pl.col("stuffing") == 0) & ~pl.col("is_copy")).then(best).otherwise("merit"))


def add_score(lists: Lists, weights: Weights = WEIGHTS) -> None:
    """Lowers the `merit` of a site's later links, of a story's later links, and of copies."""
    score = pl.col("score")
    lists.place("place_in_site", pl.col("is_copy"), -pl.col("merit").round(9), within=["site_hash"])
    lowered = pl.col("merit") / pl.col("place_in_site").cast(pl.Float64) ** weights.diversity
    lists.add(lambda shard: shard.select(score=lowered))

    head = best_rows(lists, "score", ~pl.col("is_copy"), STORIES_HEAD, _stories)
    n_better = likeness.earlier_of_same_story(head[LIST].to_numpy(), head["stems"])
    reorder(lists, "score", head, head["score"].to_numpy() / (1 + n_better) ** weights.diversity)
    retold = head[ROW].filter(n_better > 0).implode()
    of_copy = LEFT_TO_IMITATION * pl.min_horizontal(score, score.gather("original"))
    lists.over(score=pl.when("is_copy").then(of_copy).otherwise(score), is_retold=pl.col(ROW).is_in(retold))


def best_rows(
    lists: Lists, name: str, is_open: pl.Expr, size: int, read: Callable[[Shard, Ints], pl.DataFrame]
) -> pl.DataFrame:
    """What is `read` of the open rows with the highest values in a column: so many of each list, best first."""
    lists.place("place", ~is_open, -pl.col(name).round(9))

    def best(shard: Shard) -> pl.DataFrame:
        is_best = shard.select(is_best=is_open & (pl.col("place") <= size)).to_series()
        return shard.read(LIST, ROW, "place", name).filter(is_best).hstack(read(shard, is_best.arg_true().to_numpy()))

    return lists.collect(best).sort(LIST, "place")


def reorder(lists: Lists, name: str, head: pl.DataFrame, keys: Floats) -> None:
    """The best rows of each list exchange their values. So none falls below a row that is not among them."""
    order = np.lexsort([-keys.round(9), head[LIST].to_numpy()])
    # Equal values would lose the new order.
    tie = head.select(pl.struct(LIST, pl.col(name).round(9)).rle_id()).to_series().to_numpy()
    n_drops = np.cumsum(np.diff(keys.round(9)[order], prepend=0) != 0)
    nudge = (n_drops[np.searchsorted(tie, tie, "right") - 1] - n_drops) * 2e-9
    values = (head[name].to_numpy() + nudge).clip(0, 1)
    rows = head[ROW].gather(order)
    lists.across([name], lambda links: links[name].clone().scatter(rows, values).to_frame())


def _stories(shard: Shard, rows: Ints) -> pl.DataFrame:
    terms = terms_of(shard)
    return terms.sets(terms.content[rows], "is_asked").to_frame("stems")


def standing(name: str) -> pl.Expr:
    """A proxy's percentile, which one viral post cannot flatten. Unknown is the middle, unless all are unknown."""
    return pl.col(f"percentile_qp_{name}")


def _percentile(value: pl.Expr) -> pl.Expr:
    count = value.count().over(LIST)
    return pl.when(count > 0).then(divided(value.rank().over(LIST) - 0.5, count).fill_null(0.5))


def _raised(value: pl.Expr, floor: pl.Expr | float) -> pl.Expr:
    """From the range 0 to 1, to the range `floor` to 1."""
    return floor + (1 - floor) * value


def _checked(match: pl.Expr) -> pl.Expr:
    """A page that was read has half of the say."""
    own = pl.when(pl.col("page_match").is_not_null()).then(pl.max_horizontal("heading_match", "page_match"))
    return pl.mean_horizontal(match, own)


def _relevance(weights: Weights) -> pl.Expr:
    is_vouched = pl.any_horizontal(pl.col("origins").list.contains(origin) for origin in VOUCHING_ORIGINS)
    total = (
        # Squared, because half of a query, such as "water" of "Flint water", is seldom its subject.
        _checked(pl.when(is_vouched).then(1.0).otherwise("match")) ** 2
        + weights.heading * pl.col("heading_match")
        + weights.pairs * pl.col("pair_match")
        + weights.feedback * pl.col("in_words")
        + weights.reference * pl.col("of_best_relevance").fill_null(0)
    )
    most = 1 + weights.heading + weights.pairs + weights.feedback + weights.reference
    mean = total / most * _raised(pl.col("in_time"), 1 - weights.time)
    return pl.when(pl.col("lacks_phrase") & ~is_vouched.fill_null(False)).then(LEFT_TO_IMITATION * mean).otherwise(mean)


def _quality() -> pl.Expr:
    """Each kind of evidence weighs the same, and an unknown one is the middle. A first report closes half the gap."""
    cited = pl.mean_horizontal(pl.col("of_best_reputation_broad").sqrt(), pl.col("of_best_reputation_narrow").sqrt())
    kinds = [
        standing("author_popularity"),
        pl.col("percentile_prominence"),
        # A new event has no Wikipedia article yet.
        pl.coalesce(cited, standing("domain_popularity")),
        pl.col("of_best_retrievability").sqrt(),
        standing("expertise"),
        pl.col("percentile_n_authors"),
        pl.mean_horizontal(map(standing, ("replies", "shares", "likes", "author_nearness", "domain_nearness"))),
    ]
    mean = pl.mean_horizontal(kind.fill_null(0.5) for kind in kinds)
    return pl.when("is_first_report").then(_raised(mean, 0.5)).otherwise(mean)


def _of_best(value: pl.Expr) -> pl.Expr:
    """As a share of the list's best. Unknown is 0, unless no link has any."""
    best = value.max().over(LIST)
    return pl.when(best > 0).then(divided(value.fill_null(0), best))

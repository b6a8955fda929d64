"""The 14 Quality Proxies. Each lies in [0, 1] within a collection, or is null when unknown."""

import polars as pl

from groundswell.config.seeds import PROXIES
from groundswell.stages.seeds.method.subject import Subject
from groundswell.text.places import distance_km, geocode
from groundswell.text.strays import is_usual

COLUMNS = [f"qp_{name}" for name in PROXIES]
# What a list may state outright, in place of the counts behind it: two differences, and then shares.
DIFFERENCES = ("author_popularity", "domain_popularity")
SHARES = ("expertise", "retrievability", "relevance", "reputation_broad", "reputation_narrow", "prominence", *COLUMNS)


def with_proxies(candidates: pl.DataFrame, subject: Subject) -> pl.DataFrame:
    """`candidates` have their `domain` and their `cosine` to the reference text."""
    author_km, domain_km = _distances(candidates, subject)

    def stated(name: str, otherwise: pl.Expr) -> pl.Expr:
        return pl.coalesce(name, otherwise) if name in candidates.columns else otherwise

    def popularity(of: str) -> pl.Expr:
        return _scaled(stated(f"{of}_popularity", pl.col(f"{of}_followers") - pl.col(f"{of}_following").fill_null(0)))

    values = {
        "replies": _scaled(pl.col("replies")),
        "shares": _scaled(pl.col("shares")),
        "likes": _scaled(pl.col("likes")),
        "author_popularity": popularity("author"),
        "domain_popularity": popularity("domain"),
        "author_nearness": 1 - _scaled(author_km),
        "domain_nearness": 1 - _scaled(domain_km),
        "earliness": _earliness(candidates, subject),
        "expertise": stated("expertise", _share("n_domain_matches", "n_domain_pages")),
        "retrievability": stated("retrievability", 1 / pl.col("search_rank")),
        "relevance": stated("relevance", pl.col("cosine")),
        "reputation_broad": stated("reputation_broad", _share("n_citing_articles", "n_wikipedia_articles")),
        "reputation_narrow": stated("reputation_narrow", _share("n_domain_references", "n_references")),
        "scarcity": 1 - pl.len().over("domain") / pl.len(),
    }
    return candidates.with_columns(stated(f"qp_{name}", value).alias(f"qp_{name}") for name, value in values.items())


def _scaled(values: pl.Expr, among: pl.Expr | None = None) -> pl.Expr:
    """Min-max scaling. Values that are all the same are all 0."""
    values, among = values.cast(pl.Float64), (values if among is None else among).cast(pl.Float64)
    # Dividing by a scalar multiplies by its inverse, which can leave the largest value a hair off 1.
    return ((values - among.min()) / (among.max() - among.min())).fill_nan(0).round(12)


def _earliness(candidates: pl.DataFrame, subject: Subject) -> pl.Expr:
    """A stray time sets neither the start nor the scale."""
    times = candidates.select(pl.coalesce("published_at", "created_at")).to_series()
    time, usual = pl.lit(times), pl.lit(is_usual(times))
    delay = (time - (subject.start or time.filter(usual).min())).dt.total_seconds().abs()
    return 1 - _scaled(delay, among=delay.filter(usual)).clip(0, 1)


def _share(part: str, whole: str) -> pl.Expr:
    return pl.when(pl.col(whole) > 0).then(pl.col(part) / pl.col(whole)).clip(0, 1)


def _distances(candidates: pl.DataFrame, subject: Subject) -> tuple[pl.Expr, pl.Expr]:
    """From the epicentre to the author and to the site, in kilometres."""
    if subject.epicentre is None:
        return (pl.repeat(None, pl.len(), dtype=pl.Float64),) * 2
    km = distance_km(pl.col("latitude"), pl.col("longitude"), *subject.epicentre)
    author, site = (pl.lit(geocode(candidates[f"{of}_location"]).select(km).to_series()) for of in ("author", "domain"))
    # The lake publishes only a distance, but a user's own list may have coordinates.
    posted = [km] if {"latitude", "longitude"} <= set(candidates.columns) else []
    return pl.coalesce(*posted, "distance_km", author), site

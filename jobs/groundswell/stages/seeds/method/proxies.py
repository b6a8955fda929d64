"""The 14 Quality Proxies. Each lies in [0, 1] within a collection, or is null when unknown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import partial

import polars as pl

from groundswell.config.seeds import PROXIES
from groundswell.stages.seeds.method.lists import LIST, Lists, Shard, divided
from groundswell.text.dates import TIMESTAMP
from groundswell.text.places import distance_km, geocode
from groundswell.text.strays import possible_days, usual_days
from groundswell.times import EPOCH

TIMES = ("published_at", "created_at")
COLUMNS = [f"qp_{name}" for name in PROXIES]
# What a list may state outright, in place of the counts behind it: two differences, and then shares.
DIFFERENCES = ("author_popularity", "domain_popularity")
SHARES = ("expertise", "retrievability", "relevance", "reputation_broad", "reputation_narrow", "prominence", *COLUMNS)


def add_proxies(lists: Lists) -> None:
    """The links have their `domain_hash` and their `cosine` to the reference text."""
    starts = pl.Series([subject.start for subject in lists.subjects], dtype=TIMESTAMP)
    lists.across(TIMES, partial(_delays, starts))
    lists.add(_distances)

    def stated(name: str, otherwise: pl.Expr) -> pl.Expr:
        return pl.coalesce(name, otherwise) if name in lists else otherwise

    def popularity(of: str) -> pl.Expr:
        return _scaled(stated(f"{of}_popularity", pl.col(f"{of}_followers") - pl.col(f"{of}_following").fill_null(0)))

    values = {
        "replies": _scaled(pl.col("replies")),
        "shares": _scaled(pl.col("shares")),
        "likes": _scaled(pl.col("likes")),
        "author_popularity": popularity("author"),
        "domain_popularity": popularity("domain"),
        "author_nearness": 1 - _scaled(pl.col("author_km")),
        "domain_nearness": 1 - _scaled(pl.col("domain_km")),
        "earliness": 1 - _scaled(pl.col("delay"), among=pl.when("is_usual").then("delay")).clip(0, 1),
        "expertise": stated("expertise", _share("n_domain_matches", "n_domain_pages")),
        "retrievability": stated("retrievability", 1 / pl.col("search_rank")),
        "relevance": stated("relevance", pl.col("cosine")),
        "reputation_broad": stated("reputation_broad", _share("n_citing_articles", "n_wikipedia_articles")),
        "reputation_narrow": stated("reputation_narrow", _share("n_domain_references", "n_references")),
        "scarcity": 1 - divided(pl.len().over(LIST, "domain_hash"), pl.len().over(LIST)),
    }
    lists.over(**{f"qp_{name}": stated(f"qp_{name}", value) for name, value in values.items()})


def _scaled(values: pl.Expr, among: pl.Expr | None = None) -> pl.Expr:
    """Min-max scaling. Values that are all the same are all 0."""
    values, among = values.cast(pl.Float64), (values if among is None else among).cast(pl.Float64)
    low, high = among.min().over(LIST), among.max().over(LIST)
    # The inverse can leave the largest value a hair off 1.
    return divided(values - low, high - low).fill_nan(0).round(12)


def _delays(starts: pl.Series, links: pl.DataFrame) -> pl.DataFrame:
    """A time on an impossible day becomes unknown. A stray time sets neither the start nor the scale."""
    is_possible = _on_days(links, TIMES, possible_days)
    links = links.with_columns(pl.when(is_possible(name)).then(name) for name in TIMES)
    links = links.with_columns(time=pl.coalesce(TIMES), start=starts.gather(links[LIST]))
    links = links.with_columns(is_usual=_on_days(links, ["time"], usual_days)("time"))
    start = pl.coalesce("start", pl.when("is_usual").then("time").min().over(LIST))
    return links.select(*TIMES, "is_usual", delay=(pl.col("time") - start).dt.total_seconds().abs())


def _on_days(
    links: pl.DataFrame, names: Iterable[str], chosen: Callable[[Mapping[date, int]], list[date]]
) -> Callable[[str], pl.Expr]:
    """Whether a time is on a day that is chosen from the counts of its own list."""
    counts = defaultdict[int, Counter[date]](Counter)
    for name in names:
        for own, day, count in links.group_by(LIST, pl.col(name).dt.date()).len().drop_nulls().rows():
            counts[own][day] += count
    keys = pl.Series(
        [own * 2**32 + (day - EPOCH.date()).days for own in counts for day in chosen(counts[own])], dtype=pl.Int64
    )
    return lambda name: (pl.col(LIST).cast(pl.Int64) * 2**32 + pl.col(name).dt.epoch("d")).is_in(keys.implode())


def _share(part: str, whole: str) -> pl.Expr:
    return pl.when(pl.col(whole) > 0).then(pl.col(part) / pl.col(whole)).clip(0, 1)


def _distances(shard: Shard) -> pl.DataFrame:
    """From the epicentre to the author and to the site, in kilometres."""
    # The lake publishes only a distance, but a user's own list may have coordinates.
    posted = ["latitude", "longitude"] * ({"latitude", "longitude"} <= shard.columns.keys())
    links = shard.read(LIST, "distance_km", "author_location", "domain_location", *posted)
    epicentres = [subject.epicentre or (None, None) for subject in shard.subjects]
    north, east = map(pl.lit, pl.DataFrame(epicentres, dict.fromkeys("ne", pl.Float64), orient="row")[links[LIST]])
    links = links.with_columns(pl.when(north.is_not_null()).then(pl.col("distance_km", "^.*_location$")))
    km = distance_km(pl.col("latitude"), pl.col("longitude"), north, east)
    author, site = (pl.lit(geocode(links[f"{of}_location"]).select(km).to_series()) for of in ("author", "domain"))
    return links.select(author_km=pl.coalesce(*[km] * bool(posted), "distance_km", author), domain_km=site)

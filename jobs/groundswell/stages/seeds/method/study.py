"""The thesis's combination study: what the top seeds are like under every choice of up to three proxies."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import polars as pl

from groundswell.config.seeds import PROXIES, Proxy
from groundswell.stages.seeds.method.norm import norm
from groundswell.stages.seeds.method.ranking import SCORE_DIGITS
from groundswell.text.urls.domains import domains

STUDIED = tuple(name for name in PROXIES if name not in ("expertise", "earliness"))
MOST_PROXIES = 3
AS_RANKED = "(as ranked)"


def choices(proxies: Sequence[Proxy]) -> Iterator[dict[Proxy, bool]]:
    """Each choice says of its proxies whether they are flipped."""
    for size in range(1, MOST_PROXIES + 1):
        for names, flips in product(combinations(proxies, size), product([False, True], repeat=size)):
            yield dict(zip(names, flips, strict=True))


def study(seeds: pl.DataFrame, reference: pl.Series | None = None, top: int = 10) -> pl.DataFrame:
    """A row for each choice among the proxies that `seeds` know, and one for their own ranking.

    `reference` has the URLs of seeds to compare with. Precision needs a `relevant` column in `seeds`.
    """
    seeds = seeds.sort("url").with_row_index("row")
    known = [name for name in STUDIED if seeds[f"qp_{name}"].count()]
    scores = {AS_RANKED: -pl.col("rank")}
    for choice in choices(known):
        label = ", ".join(f"1-{name}" if is_flipped else name for name, is_flipped in choice.items())
        scores[label] = norm(dict.fromkeys(choice, 1.0), [name for name in choice if choice[name]]).round(SCORE_DIGITS)
    tops = seeds.select(
        pl.col("row").top_k_by([score, "row"], top, reverse=[False, True]).alias(label)
        for label, score in scores.items()
    ).unpivot(variable_name="proxies", value_name="row")

    relevant = pl.col("relevant").fill_null(False) if "relevant" in seeds else pl.lit(None, pl.Boolean)
    chosen = tops.join(seeds.select("row", "domain", "qp_relevance", relevant=relevant), on="row")
    theirs = domains(pl.Series(dtype=pl.String) if reference is None else reference).unique()
    distinct = pl.col("domain").unique()
    n_shared = pl.when(len(theirs) > 0).then(distinct.is_in(theirs.implode()).sum())
    measures = chosen.group_by("proxies").agg(
        overlap=n_shared / pl.min_horizontal(distinct.len(), len(theirs)),
        novelty=1 - n_shared / distinct.len(),
        diversity=distinct.len() / pl.len(),
        precision=pl.col("relevant").mean(),
        relevance=pl.col("qp_relevance").mean().round(SCORE_DIGITS),
    )
    order = ["overlap", "precision", "relevance", "proxies"]
    return measures.sort(order, descending=[True, True, True, False])

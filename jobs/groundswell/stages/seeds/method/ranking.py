"""From the candidates of some lists to their ranked seeds."""

from functools import partial

import polars as pl

from groundswell.config.seeds import SeedSettings
from groundswell.hashing import stable_hash
from groundswell.lake.contracts import contract
from groundswell.stages.seeds.method import lists as sharding
from groundswell.stages.seeds.method.copies import add_originals
from groundswell.stages.seeds.method.lists import LIST, ROW, Lists, Shard
from groundswell.stages.seeds.method.norm import norm
from groundswell.stages.seeds.method.plugins import add_scores_of, added_ranker
from groundswell.stages.seeds.method.proxies import add_proxies
from groundswell.stages.seeds.method.reasons import EXCLUDED, add_norm_reasons, topical_reasons
from groundswell.stages.seeds.method.relevance import add_relevance
from groundswell.stages.seeds.method.reranking import rerank
from groundswell.stages.seeds.method.stuffing import stuffing
from groundswell.stages.seeds.method.subject import Subject
from groundswell.stages.seeds.method.terms import keep_terms
from groundswell.stages.seeds.method.topical import add_merit, add_score
from groundswell.text.urls.domains import domains
from groundswell.text.urls.personal import are_personal

# Sums of floats differ in their last digits between machines, which must not decide a tie.
SCORE_DIGITS = 9
SHORT_LINK = r"^https?://[^/]{4,11}/[a-z0-9]{0,9}[A-Z][A-Za-z0-9]{0,10}$|^https?://(?:t\.co|bit\.ly|tinyurl\.com)/"


def rank_candidates(candidates: pl.DataFrame, subject: Subject, settings: SeedSettings) -> pl.DataFrame:
    """Rows of `seeds`, best first. `candidates` need only a distinct crawl `url` each. Rejected ones are left out."""
    rank(lists := one_list(candidates, subject), settings)
    return pl.concat([contract("seeds").empty(), *(seeds_of(shard).drop(LIST) for shard in lists.shards)])


def one_list(candidates: pl.DataFrame, subject: Subject) -> Lists:
    rows = candidates.sort("url").with_columns(pl.lit(0, pl.Int32).alias(LIST)) if candidates.height else candidates
    return Lists([subject], [partial(completed, part) for part in rows.iter_slices(sharding.SHARD_ROWS)])


def completed(candidates: pl.DataFrame) -> pl.DataFrame:
    """Those that were not rejected, in order of `list` and `url`, with every column that a ranker reads."""
    stored = contract("candidates").conform(candidates)
    seeds = stored.hstack(candidates.drop(stored.columns, strict=False)).filter(pl.col("rejected").is_null())
    seeds = seeds.sort(LIST, "url")
    domain = pl.lit(domains(seeds["url"]))
    return seeds.with_columns(
        domain,
        pl.col("posted_url").fill_null(pl.col("url")),
        pl.col("is_first_report").fill_null(False),
        pl.col("is_personal").fill_null(are_personal(seeds["url"]) if seeds["is_personal"].has_nulls() else False),
        prominence=pl.col("prominence") if "prominence" in seeds else pl.lit(None, pl.Float64),
        domain_hash=stable_hash(domain),
        # Nobody knows which site an unresolved short link leads to, so it shares one with no other.
        site_hash=stable_hash(pl.when(pl.col("url").str.contains(SHORT_LINK)).then("url").otherwise(domain)),
    )


def rank(lists: Lists, settings: SeedSettings, is_unwanted: pl.Expr | None = None) -> None:
    """Afterwards the shards have the seeds in order, for `seeds_of`. An unwanted link counts, but is no seed."""
    ranker = added_ranker(settings)
    if not lists.shards:
        return
    add_evidence(lists)
    if settings.uses_norm:
        add_norm_reasons(lists, settings)
        lists.add(lambda shard: shard.select(score=norm(settings.chosen, settings.flipped)))
    else:
        add_faults(lists)
        add_merit(lists)
        if settings.embeddings:
            rerank(lists, settings.embedding_model)
        add_score(lists)
        lists.fetch("originals", lambda shard: shard.read("original", "is_copy").filter("is_copy")["original"], ["url"])
        lists.add(lambda shard: topical_reasons(shard).hstack(_copied(shard)))
    if ranker:
        add_scores_of(ranker, str(settings.method), lists)
    score = pl.when("is_excluded").then(0.0).otherwise(pl.col("score").round(SCORE_DIGITS))
    is_seed = pl.col(ROW) >= 0 if is_unwanted is None else ~is_unwanted
    lists.place("rank", ~is_seed, pl.col("is_excluded"), -score)
    lists.send("seeds", partial(_placed, score, is_seed))


def seeds_of(shard: Shard) -> pl.DataFrame:
    """With their `list`."""
    return shard.received("seeds").sort(LIST, "rank").drop("to")


def add_evidence(lists: Lists) -> None:
    keep_terms(lists)
    add_relevance(lists)
    add_proxies(lists)


def add_faults(lists: Lists) -> None:
    """What `topical` lowers a link for."""
    lists.add(stuffing)
    add_originals(lists)


def _copied(shard: Shard) -> pl.DataFrame:
    links = shard.select(original=pl.when("is_copy").then("original"))
    found = links.join(shard.received("originals"), left_on="original", right_on=ROW, how="left", maintain_order="left")
    return found.select(duplicate_of="url")


def _placed(score: pl.Expr, is_seed: pl.Expr, shard: Shard) -> pl.DataFrame:
    rows = shard.read(*contract("seeds").columns, LIST, ROW, "is_excluded").filter(is_seed)
    rows = rows.with_columns(score=score, reasons=pl.when("is_excluded").then(pl.lit([EXCLUDED])).otherwise("reasons"))
    return contract("seeds").conform(rows).with_columns(rows[LIST], to=shard.owners(rows["rank"] - 1))

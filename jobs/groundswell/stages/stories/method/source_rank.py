"""Ranks sources by PageRank over the implicit citations between them (the paper's section 7)."""

import numpy as np
import polars as pl

DAMPING = 0.85
# Each round shrinks the error by the damping factor.
ROUNDS = 150
LINKS = pl.Schema({"source": pl.String, "cites_source": pl.String, "n": pl.Int64})


def with_links(links: pl.DataFrame, compared: pl.DataFrame) -> pl.DataFrame:
    """Adds posts to the counts. First stories are counted with a null `cites_source`."""
    fresh = compared.group_by("source", "cites_source").agg(n=pl.len().cast(pl.Int64))
    return pl.concat([links, fresh]).group_by("source", "cites_source").sum().sort("source", "cites_source")


def rank_sources(links: pl.DataFrame) -> pl.DataFrame:
    n, is_first = pl.col("n"), pl.col("cites_source").is_null()
    sources = links.group_by("source").agg(n_posts=n.sum(), n_first_stories=n.filter(is_first).sum()).sort("source")
    cited = links.filter(~is_first).with_columns(share=n / n.sum().over("source"))
    citing, target = (sources["source"].search_sorted(cited[name]).to_numpy() for name in ("source", "cites_source"))
    size, share = sources.height, cited["share"].to_numpy()
    score = np.ones(size) / size
    for _ in range(ROUNDS if size else 0):
        passed = DAMPING * np.bincount(target, score[citing] * share, size)
        # What is not passed on, by damping or by a source that cites nothing, is spread evenly.
        score = passed + (1 - passed.sum()) / size
    received = np.bincount(target, cited["n"].to_numpy(), size).astype(np.int64)
    ranked = sources.with_columns(score=score.round(12), n_citations=received)
    return ranked.sort("score", "source", descending=[True, False]).with_row_index("rank", 1)

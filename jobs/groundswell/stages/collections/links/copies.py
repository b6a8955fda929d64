"""Finds pages that repeat an earlier page's text, as syndicated and scraped articles do."""

from collections.abc import Iterable, Iterator

import polars as pl

from groundswell.hashing import stable_hash
from groundswell.spooling import Spool, compacted, regrouped
from groundswell.stages.collections.links.texts import WORD

RUN = 4
FEWEST_RUNS = 40
COPIED_FROM = 0.6
CHARACTERS_A_BATCH = 10_000_000


def originals(pages: pl.DataFrame) -> pl.Series:
    """For each of `pages`, which come oldest first, the `url` of the one that it copies, or null."""
    pages = pages.with_row_index("page").with_columns(list=0)
    copies = _copies(pages.select(_outline()), [pages])
    urls = pages["url"].gather(copies["original"])
    return (
        pages["page"].replace_strict(copies["page"], urls, default=None, return_dtype=pl.String).alias("duplicate_of")
    )


def with_originals(pieces: Spool[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Adds `duplicate_of` to candidates that are in order of `list` and `url`. A few numbers are held for each page."""

    def numbered() -> Iterator[pl.DataFrame]:
        start = 0
        for piece in pieces:
            yield piece.with_row_index("page", start)
            start += piece.height

    def readable() -> Iterator[pl.DataFrame]:
        return (piece.filter(pl.col("page_text").is_not_null(), pl.col("rejected").is_null()) for piece in numbered())

    # A page that claims a date after it was first posted has been revised since.
    times = {"known_since": pl.min_horizontal("published_at", "created_at"), "created_at": pl.col("created_at")}
    outline = pl.concat(pages.select(*_outline(), **times) for pages in readable())
    if outline.is_empty():
        yield from pieces
        return
    copies = _copies(outline.sort(*times, "page", nulls_last=True).drop(*times), readable())
    is_original = pl.col("page").is_in(copies["original"].implode())
    urls = pl.concat(
        compacted(piece.filter(is_original).select(original="page", duplicate_of="url")) for piece in numbered()
    )
    copies = copies.join(urls, on="original").drop("original")
    yield from (piece.join(copies, on="page", how="left", maintain_order="left") for piece in numbered())


def _outline() -> list[pl.Expr]:
    domain = pl.when(pl.col("domain").is_not_null()).then(pl.col("domain").hash())
    return [pl.col("page"), domain, pl.col("title").hash(), pl.col("page_text").str.len_chars().alias("size")]


def _copies(outline: pl.DataFrame, texts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Each `page` that is a copy, and its `original`. The outline has the oldest first.

    Each run of words belongs to the first page that has it, so the work grows with the text and not with the pairs.
    """
    ages = outline.select("page", age=pl.int_range(pl.len(), dtype=pl.UInt32)).sort("page")
    age, n_batches = pl.col("age"), int(outline["size"].cast(pl.Int64).sum()) // CHARACTERS_A_BATCH + 1
    batch = pl.col("page_text").str.len_chars().cast(pl.Int64).cum_sum() // CHARACTERS_A_BATCH
    runs = (
        _runs(own.with_columns(age=ages["age"].gather(ages["page"].search_sorted(own["page"]))))
        for pages in texts
        for _, own in pages.select("list", "page", "page_text").group_by(batch=batch)
    )
    shared = (
        own.with_columns(owner=age.min().over("list", "run"))
        .filter(pl.col("owner") != age, pl.col("n_runs") >= FEWEST_RUNS)
        .group_by(age, "owner", "n_runs")
        .len()
        for own in regrouped(runs, pl.col("run") % n_batches)
    )
    first: dict[int, int] = {}
    for own in regrouped(shared, age // (outline.height // n_batches + 1)):
        pairs = own.group_by(age, "owner", "n_runs").agg(pl.sum("len"))
        pairs = pairs.filter(pl.col("len") >= COPIED_FROM * pl.col("n_runs")).sort(age)
        copy, owner = outline[pairs["age"]], outline[pairs["owner"]]
        # One site's pages with different headlines share a paywall notice or a footer, not an article.
        is_copy = (copy["domain"] != owner["domain"]) | (copy["title"] == owner["title"])
        for page, original in zip(copy["page"].filter(is_copy), owner["page"].filter(is_copy), strict=True):
            first[page] = first.get(original, original)
    return pl.DataFrame(
        [list(first), list(first.values())], dict.fromkeys(["page", "original"], pl.UInt32), orient="col"
    )


def _runs(pages: pl.DataFrame) -> pl.DataFrame:
    """A page's distinct runs of words. A text that is in several lists is read once."""
    text, word = pl.col("text"), pl.col("word")
    texts = pages.select(pl.col("page_text").unique()).with_row_index("text")
    run = pl.sum_horizontal((word.shift(-place) // 64) * (2 * place + 1) for place in range(RUN))
    runs = (
        texts.select(text, word=pl.col("page_text").str.to_lowercase().str.extract_all(WORD))
        .explode("word")
        .drop_nulls()
        .with_columns(stable_hash(word))
        .select(text, run=pl.when(text == text.shift(1 - RUN)).then(run))
        .drop_nulls()
        .unique()
        .with_columns(n_runs=pl.len().over(text))
    )
    return pages.join(texts, on="page_text").select("list", "age", text).join(runs, on="text").drop("text")

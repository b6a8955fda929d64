"""From dumps to an index file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.config.index_address import HEADER_SIZE, SIGNATURE
from groundswell.errors import InputError
from groundswell.ingest.entities.articles import read_titles
from groundswell.ingest.entities.phrases import NEVER, Phrases, ordinary_words
from groundswell.lake.files import replacing
from groundswell.progress import progress
from groundswell.text.tags.entity_index import EntityIndex, sieve_of

BATCH = 250_000


@dataclass(frozen=True)
class Built:
    n_titles: int
    n_redirects: int
    n_phrases: int


def build_index(dumps: Sequence[Path], target: Path) -> Built:
    """Replaces `target` in one rename, so that a run which has the old index open is not disturbed."""
    if target.exists() and not _is_index(target):
        raise InputError(f"{target} exists and is not an entity index. Choose another --output.")
    titles = read_titles(dumps).with_row_index("row")
    index = _index_of(titles)
    with replacing(target) as draft, draft.open("wb") as file:
        index.write(file)
    n_redirects = titles.select((pl.col("article") != pl.col("row")).sum()).item()
    return Built(titles.height, n_redirects, len(index.keys))


def _is_index(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(HEADER_SIZE).startswith(SIGNATURE.rstrip(b"0123456789 "))


def _index_of(titles: pl.DataFrame) -> EntityIndex:
    # Nobody writes "Mercury (planet)". Such a title still names the redirects that lead to it.
    is_written = pl.col("article").is_not_null() & ~pl.col("title").str.contains(r" \([^()]*\)$")
    batches = []
    with progress("Indexing", titles.height, "titles") as advance:
        for part in titles.iter_slices(BATCH):
            batches.append(Phrases.of(part.filter(is_written)))
            advance(part.height)
    if not any(len(batch.rows) for batch in batches):
        raise InputError("The files hold no article titles.")
    ordinary = ordinary_words([batch.case_counts() for batch in batches])
    articles = titles["article"].fill_null(0).to_numpy()
    is_name = titles["title"].str.contains(r"^[^(]* \p{Lu}").to_numpy()
    entries, beginnings = [], []
    while batches:
        batch = batches.pop()
        article = articles[batch.rows]
        needs = batch.needs(ordinary, is_name[article])
        is_kept = needs != NEVER
        keys, begun = batch.keys(is_kept)
        entry = pl.DataFrame({"is_redirect": article != batch.rows, "needs": needs, "article": article})
        entries.append(entry.filter(is_kept).with_columns(key=keys))
        beginnings.append(begun)

    # Of titles that differ only in case, an article beats a redirect.
    ranked = pl.concat(entries).sort("key", "is_redirect", "needs", "article")
    best = ranked.filter(pl.col("key").ne_missing(pl.col("key").shift()))
    if best.is_empty():
        raise InputError("Every title in the files is an everyday word or a number, so none can be an entity.")
    named, entities = np.unique(best["article"].to_numpy(), return_inverse=True)
    keys = best["key"].to_numpy()
    sieve = sieve_of(np.concatenate([keys, pl.Series(np.concatenate(beginnings)).unique().to_numpy()]))
    names = titles["title"].gather(named).to_arrow(compat_level=pl.CompatLevel.oldest()).cast(pa.string())
    return EntityIndex(keys, entities.astype(np.uint32), best["needs"].to_numpy(), sieve, names)

"""Finds the candidates that copy another, as `duplicate_of` states, or else by their headline, address or post."""

import numpy as np
import polars as pl
import pyarrow as pa

from groundswell.hashing import stable_hash
from groundswell.stages.seeds.method.lists import LIST, ROW, Lists, Shard
from groundswell.stages.seeds.method.terms import incidence, terms_of
from groundswell.text.tags.arrays import Ints, offsets_of

FEWEST_STEMS = 5
# An address has so few words that one more may be another story.
LEAST_JACCARD = {"text": 0.8, "slug": 0.9, "title": 0.8}
# MinHash bands: a pair at the threshold meets in one of them 19 times in 20.
BANDS, HASHES_PER_BAND = 5, 3
LONGEST_CHAIN_DOUBLINGS = 4
MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=(BANDS, HASHES_PER_BAND), dtype=np.uint32) * 2 + 1
# A row's seniority is its place in the order times this, plus its own number.
PLACE = 2**32


def add_originals(lists: Lists) -> None:
    """`original` is the row that a link copies, or its own. That is the earliest, else the best cited."""
    lists.place(
        "seniority",
        pl.col("duplicate_of").is_not_null(),
        pl.col("is_excluded"),
        pl.col("stuffing") > 0,
        ~pl.col("is_first_report"),
        pl.coalesce("published_at", "created_at").dt.epoch(),
        -pl.col("qp_reputation_broad"),
        -pl.col("qp_domain_popularity"),
    )
    lists.add(_signatures)
    bands = [name for field in LEAST_JACCARD for name in _bands(field)]
    # Each row is compared with the most senior that it meets in a band.
    lists.over(**{name: pl.when(pl.col(name).is_not_null()).then(pl.min("seniority").over(name)) for name in bands})
    for field in LEAST_JACCARD:
        compared = [f"{field}_stems", "site_hash", "has_page", "created_at"]
        lists.fetch(field, lambda shard, field=field: _pairs(shard, field)["senior"] % PLACE, compared)  # type: ignore[misc]
    lists.add(_sources)
    lists.across([ROW, "source", "url_hash", "stated_hash"], _originals)


def _bands(field: str) -> list[str]:
    return [f"{field}_band_{number}" for number in range(BANDS)]


def _signatures(shard: Shard) -> pl.DataFrame:
    terms, columns = terms_of(shard), []
    n_links = pl.col("text").str.count_matches("://", literal=True).fill_null(0)
    seniority = pl.col("seniority") * PLACE + pl.col(ROW)
    links = shard.select(
        is_only_link=n_links <= 1, stated_hash=stable_hash(pl.col("duplicate_of")), seniority=seniority
    )
    for field in LEAST_JACCARD:
        # An app's posts, such as check-ins, differ only in a count.
        sets = terms.sets(terms.counts[field], "is_number" if field == "text" else None)
        is_compared = sets.list.len().to_numpy() >= FEWEST_STEMS
        if field == "text":
            is_compared &= links["is_only_link"].to_numpy() & ~terms.has_page
        compared = sets.filter(is_compared).to_arrow()
        keys, starts = compared.flatten().to_numpy().astype(np.uint32), offsets_of(compared.value_lengths().to_numpy())
        for name, band in zip(_bands(field), MULTIPLIERS, strict=True):
            # Each list starts from a number of its own, so no two meet.
            signature = terms.lists.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
            signature[is_compared] += sum(
                np.minimum.reduceat(keys * each, starts[:-1]).astype(np.uint64) * each for each in band
            )
            columns.append(pl.Series(name, pa.array(signature, mask=~is_compared)))
        columns.append(sets.alias(f"{field}_stems"))
    return pl.DataFrame([*columns, *links.drop("is_only_link")])


def _pairs(shard: Shard, field: str) -> pl.DataFrame:
    """A row's place `at` in the shard, and the seniority of a more `senior` row that may be like it."""
    rows = shard.read("seniority", *_bands(field)).with_row_index("at")
    rows = rows.filter(pl.min_horizontal(_bands(field)) < pl.col("seniority"))
    met = np.sort(rows[_bands(field)].to_numpy(), axis=1)
    at, band = np.nonzero((met < rows["seniority"].to_numpy()[:, None]) & (np.diff(met, prepend=-1) > 0))
    return pl.DataFrame({"at": rows["at"].to_numpy()[at], "senior": met[at, band]})


def _sources(shard: Shard) -> pl.DataFrame:
    """The most senior row found with nearly the same stems."""
    sources = shard.rows
    for field, least in LEAST_JACCARD.items():
        pairs, theirs, stems = _pairs(shard, field), shard.received(field).sort(ROW), f"{field}_stems"
        if pairs.is_empty():
            continue
        ours, at = shard.read(*theirs.drop(ROW, "to").columns), pairs["at"].to_numpy()
        other = np.searchsorted(theirs[ROW].to_numpy(), pairs["senior"].to_numpy() % PLACE)
        pairs = pairs.hstack(ours.drop(stems)[at]).hstack(
            theirs.drop(stems)[other].select(pl.all().name.suffix("_right"))
        )
        # A site's own pages share their templates, and two pages that were read have been compared in full.
        is_copy = (pl.col("site_hash") != pl.col("site_hash_right")) & ~pl.all_horizontal("has_page", "has_page_right")
        if field == "text":
            # Links of one post are not copies of each other.
            is_copy &= (pl.col("created_at") != pl.col("created_at_right")).fill_null(True)
        compared, one = np.unique(at, return_inverse=True)
        alike = pairs[_alike(pl.concat([ours[stems][compared], theirs[stems]]), one, len(compared) + other, least)]
        copies = alike.filter(pl.col("at").is_first_distinct() & is_copy)
        sources[copies["at"].to_numpy()] = copies["senior"].to_numpy() % PLACE
    return pl.DataFrame({"source": sources})


def _alike(stems: pl.Series, one: Ints, other: Ints, least: float) -> Ints:
    """Which of these pairs of sets have so high a Jaccard index."""
    sets = incidence(stems)
    sizes = np.diff(sets.indptr)
    shared = sets[one].multiply(sets[other]).sum(axis=1)
    return np.flatnonzero(shared >= least * (sizes[one] + sizes[other] - shared))


def _originals(links: pl.DataFrame) -> pl.DataFrame:
    original, rows = links["source"].to_numpy(writable=True), links[ROW].to_numpy()
    if links["stated_hash"].count():
        stating = links.select(LIST, ROW, url_hash="stated_hash").drop_nulls()
        stated = stating.join(links[LIST, ROW, "url_hash"], on=[LIST, "url_hash"])
        original[stated[ROW].to_numpy()] = stated[f"{ROW}_right"].to_numpy()
    for _ in range(LONGEST_CHAIN_DOUBLINGS):
        original = original[original]
    original = np.where(original[original] == original, original, rows)
    return pl.DataFrame({"original": original, "is_copy": original != rows})

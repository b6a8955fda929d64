"""Makes the daily lists of candidates. Small collections share each task, and a large one is spread over many."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from math import ceil
from typing import NamedTuple

import polars as pl

from groundswell.hashing import digest
from groundswell.lake.contents import MODULUS, version_of
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import Evidence
from groundswell.paths import LakePath
from groundswell.runtime.engines import Engine
from groundswell.runtime.spilling import spill, spilled
from groundswell.spooling import Spool, in_order, packed
from groundswell.stages.collections import splitting
from groundswell.stages.collections.addressing import Addressing, Sent, read_shard
from groundswell.stages.collections.drafts import write_drafts
from groundswell.stages.collections.languages import declared_languages, usual_languages, with_own_languages
from groundswell.stages.collections.links import background, candidates
from groundswell.stages.collections.links.articles import OFF_TOPIC, are_off_topic
from groundswell.stages.collections.links.copies import with_originals
from groundswell.stages.collections.links.joins import with_matches
from groundswell.stages.collections.links.reference_texts import of_cited_pages
from groundswell.stages.collections.listings import Listing, Listings
from groundswell.stages.collections.method.opening import Row
from groundswell.stages.collections.plan import LIST_REVISION
from groundswell.times import DAY, midnight

LISTS = pl.Schema({"list": pl.UInt32(), "collection": pl.String(), "date": pl.Date(), "end": pl.Datetime("us", "UTC")})


class Listed(NamedTuple):
    rows: list[Row]
    """For `collections`."""
    proofs: list[Evidence]
    fingerprints: dict[str, str]
    """Of each collection's sightings, and of what is known about their sites."""
    kept: set[str]
    """The collections whose published lists hold good."""


def make_lists(listings: Listings, published: pl.DataFrame, engine: Engine) -> Listed:
    """`published` is the table `collections` as it is."""
    by_name, limit = listings.by_name, splitting.LINKS_A_TASK
    batches = packed(by_name, lambda name: by_name[name].made.n_members, limit)
    outcomes = engine.map(splitting.split, list(map(listings.only, batches)), "Reading members")
    rows = {row["collection"]: row for own, _ in outcomes for row in own}
    chunks = [chunk for _, own in outcomes for chunk in own]
    sizes = sum((Counter(chunk.sizes) for chunk in chunks), Counter[str]())
    # A collection's shards depend on its own size alone.
    sharing: list[list[str]] = list(packed(sorted(sizes), sizes.__getitem__, limit))
    shards, own = dict[str, range](), range(0)
    for names in sharing:
        own = range(own.stop, own.stop + ceil(sizes[names[0]] / limit))
        shards |= dict.fromkeys(names, own)
    epicentres = {
        name: (row["latitude"], row["longitude"]) for name, row in rows.items() if row["latitude"] is not None
    }
    addressing = Addressing(listings, shards, epicentres)
    sent = engine.map(addressing.of_chunk, chunks, "Cleaning links")
    with_articles = [_files(sent, shard) for shard in sorted(set().union(*(each.with_articles for each in sent)))]
    sent += engine.map(addressing.of_articles, with_articles, "Reading articles")
    for name, text in (of_cited_pages(pl.concat(each.cited for each in sent)) if sent else {}).items():
        rows[name]["reference_text"] = text
    # Most new posts are nothing to a collection, but only its sightings can tell.
    stream = listings.stream
    of_sites = [version_of(StoreTable(*table)) for table in ((stream.posts_lake, "pages"), (stream.lake, "sites"))]
    fingerprints = {name: _fingerprint(by_name[name], sent, of_sites) for name in sizes}
    counts = dict(published.select("collection", "n_candidates").iter_rows())
    kept = {name for name in counts.keys() & sizes if fingerprints[name] == by_name[name].listed_from}
    stale = [
        [(name, day) for name in names if name not in kept for day in by_name[name].made.lists] for names in sharing
    ]
    groups = [_Lists.of(listings, keys) for own in stale for keys in packed(own, lambda key: sizes[key[0]], limit)]
    tasks = [(group, at) for group in groups for shard in shards[group.first] if (at := _files(sent, shard))]
    gathered = defaultdict(list)
    for (group, _), files in zip(tasks, engine.map(_gather, tasks, "Gathering links"), strict=True):
        gathered[group].append(files)
    written = engine.map(_write, list(gathered.items()), "Writing lists")
    counts = {name: counts[name] for name in kept} | {name: count for own, _ in written for name, count in own.items()}
    proofs = list(chain(*(own for _, own in written)))
    described = [row | {"n_candidates": counts.get(name, 0)} for name, row in rows.items()]
    return Listed(described, proofs, fingerprints, kept)


def _fingerprint(listing: Listing, sent: Iterable[Sent], of_sites: list[list[str]]) -> str:
    total = sum(each.hashes.get(listing.collection.name, 0) for each in sent) % MODULUS
    return digest(total, listing.collection.link_inputs, of_sites, LIST_REVISION)


def _files(sent: Iterable[Sent], shard: int) -> list[LakePath]:
    return [each.files[shard] for each in sent if shard in each.files]


@dataclass(frozen=True, eq=False)
class _Lists:
    """Lists that are made together."""

    listings: Listings
    lists: pl.DataFrame
    """LISTS. A list has what was known before its `end`, and a collection's newest has none."""

    @classmethod
    def of(cls, listings: Listings, keys: Sequence[tuple[str, date]]) -> "_Lists":
        rows = [
            (number, name, day, None if day == max(listings.by_name[name].made.lists) else midnight(day + DAY))
            for number, (name, day) in enumerate(keys)
        ]
        return cls(listings.only(name for name, _ in keys), pl.DataFrame(rows, LISTS, orient="row"))

    @property
    def first(self) -> str:
        return next(iter(self.listings.by_name))


def _gather(task: tuple[_Lists, list[LakePath]]) -> tuple[LakePath, LakePath]:
    """One shard's candidates with all that their own sightings tell, and the sites' accounts among those."""
    group, files = task
    listings, seen = group.listings, read_shard(files).drop("article_links")
    seen = seen.filter(listings.is_own)
    known = candidates.in_lists(seen.sort(candidates.IN_ORDER, nulls_last=True, maintain_order=True), group.lists)
    rows = with_matches(candidates.gathered(known), declared_languages(seen), ["collection", "key"]).drop("key")
    rows = with_own_languages(rows).with_columns(is_off_topic=are_off_topic(rows, listings.query))
    accounts = background.posts_of_sites(known, StoreTable(listings.stream.lake, "sites").scan())
    return spill(rows, listings.folder, is_packed=True), spill(accounts, listings.folder, is_packed=True)


def _write(task: tuple[_Lists, list[tuple[LakePath, LakePath]]]) -> tuple[dict[str, int], list[Evidence]]:
    """Adds what only a whole list can tell. Returns the length of each newest list."""
    group, files = task
    listings, lists, counts = group.listings, group.lists, Counter[str]()
    if not (pieces := Spool(in_order((spilled(rows) for rows, _ in files), ["list", "url"]))):
        return counts, []
    accounts = background.site_accounts(pl.concat(spilled(own) for _, own in files))
    pages = StoreTable(listings.stream.posts_lake, "pages").scan()
    domain_pages = background.domain_pages(pages, {name: listings.query(name) for name in listings.by_name})
    cited = candidates.in_lists(background.references(listings.found("found_links")), lists)
    citing, totals = background.reputations(cited)
    usual = usual_languages(pieces)

    def finished() -> Iterator[pl.DataFrame]:
        for piece in with_originals(pieces):
            rows = with_matches(piece, lists.drop("collection"), "list")
            for facts in (accounts, citing, usual):
                rows = with_matches(rows, facts, ["list", "domain"])
            rows = with_matches(with_matches(rows, totals, "list"), domain_pages, ["collection", "domain"])
            counts.update(dict(rows.filter(pl.col("end").is_null())["collection"].value_counts().iter_rows()))
            is_cited = pl.col("n_references").is_not_null()
            yield rows.with_columns(
                pl.when(is_cited).then(pl.col("n_citing_articles", "n_domain_references").fill_null(0)),
                language=pl.coalesce("language", "usual"),
                rejected=pl.when("is_off_topic").then(pl.lit(OFF_TOPIC)).otherwise("rejected"),
            )

    return counts, write_drafts("candidates", finished(), listings.folder)

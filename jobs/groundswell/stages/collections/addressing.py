"""Finds the page that each sighting stands for, and sends all the sightings of a page to one shard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from groundswell.config.hosts import HostList
from groundswell.hashing import stable_hash
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.posts import KEY
from groundswell.paths import LakePath
from groundswell.runtime.spilling import spill, spilled
from groundswell.spooling import compacted
from groundswell.stages.collections.links import articles
from groundswell.stages.collections.links.joins import with_matches
from groundswell.stages.collections.links.leads import judged, without_known
from groundswell.stages.collections.links.reference_texts import cited_pages
from groundswell.stages.collections.links.sightings import addressed, with_posts_replaced
from groundswell.stages.collections.listings import Listings
from groundswell.stages.collections.method.opening import end_of
from groundswell.stages.collections.splitting import Chunk
from groundswell.stages.stories.leads import first_reports
from groundswell.text.places import distance_km
from groundswell.text.urls import post_links
from groundswell.times import DAY, EPOCH, Period


class Sent(NamedTuple):
    files: dict[int, LakePath]
    """By shard."""
    with_articles: set[int]
    cited: pl.DataFrame
    hashes: dict[str, int]
    """For each collection, the sum of its sightings' hashes."""


@dataclass(frozen=True)
class Addressing:
    listings: Listings
    shards: Mapping[str, range]
    epicentres: Mapping[str, tuple[float, float]]

    def of_chunk(self, chunk: Chunk) -> Sent:
        rows = spilled(chunk.path).with_columns(is_lead=chunk.has_leads)
        if chunk.has_leads:
            opening = self.listings.by_name[rows["collection"][0]].collection.opening
            rows = judged(self._addressed(rows), opening["query"], may_be_fetched=not end_of(opening))
        else:
            rows = with_posts_replaced(rows, self._addressed, self._links_of_posts)
        return self._sent(self._with_facts(rows))

    def of_articles(self, files: Sequence[LakePath]) -> Sent:
        """The links in one shard's articles."""
        lake, listings = self.listings.stream.lake, self.listings
        rows = articles.in_articles(read_shard(files), StoreTable(lake, "pages").scan(), listings.query)
        rows = articles.without_footers(rows, listings.posts, listings.members)
        rows = articles.leading_elsewhere(with_posts_replaced(rows, self._addressed, self._links_of_posts))
        return self._sent(rows.with_columns(article_links=pl.lit(None, pl.List(pl.String))))

    def _addressed(self, rows: pl.DataFrame) -> pl.DataFrame:
        stream = self.listings.stream
        resolutions = StoreTable(stream.lake, "resolutions").scan()
        return addressed(rows, resolutions, HostList(stream.settings.net.allow_hosts))

    def _sent(self, rows: pl.DataFrame) -> Sent:
        rows = rows.filter(~Forgotten.of(self.listings.stream.lake).owns(rows["url"]))
        hashes = rows.group_by("collection").agg(
            stable_hash(pl.struct(pl.all()).struct.json_encode()).sum().alias("sum")
        )
        own = partial(pl.col("collection").replace_strict, list(self.shards), return_dtype=pl.UInt64)
        first, count = own([each.start for each in self.shards.values()]), own(list(map(len, self.shards.values())))
        rows = rows.with_columns(shard=first + stable_hash(pl.col("key")) % count)
        parts = rows.partition_by("shard", as_dict=True, include_key=False)
        files = {shard: spill(part, self.listings.folder, is_packed=True) for (shard,), part in parts.items()}
        with_articles = set(rows.filter(articles.MAY_HAVE_LINKS)["shard"].unique())
        return Sent(files, with_articles, compacted(cited_pages(rows)), dict(hashes.iter_rows()))

    def _with_facts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Whether each post was the first of its story, and how far from the epicentre it was made."""
        dated = rows.select(*KEY, "created_at").drop_nulls()
        start, last = dated.select(start=pl.min("created_at"), last=pl.max("created_at")).row(0)
        period = Period(start or EPOCH, (last or EPOCH) + DAY.resolution)
        firsts = first_reports(self.listings.stream, period, dated["id"]).with_columns(is_first_report=True)
        names = self.epicentres.keys() & set(rows["collection"].unique())
        posts = self.listings.posts(day for name in names for day in self.listings.by_name[name].collection.days)
        posts = posts.select(*KEY, "latitude", "longitude").drop_nulls()
        located = posts.filter(pl.col("id").is_in(rows["id"].unique().implode())).collect()
        located = rows.select("collection", *KEY).filter(pl.col("collection").is_in(names)).join(located, on=KEY)
        distances = [located.clear().with_columns(distance_km=pl.lit(None, pl.Float64))]
        for (name,), own in located.group_by("collection"):
            km = distance_km(pl.col("latitude"), pl.col("longitude"), *self.epicentres[name])
            distances.append(own.with_columns(distance_km=km.round()))
        rows = with_matches(rows, pl.concat(distances).drop("latitude", "longitude"), ["collection", *KEY])
        rows = with_matches(rows, firsts, KEY)
        return rows.with_columns(pl.when(pl.col("created_at").is_not_null()).then("is_first_report"))

    def _links_of_posts(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """Looks on a collection's days, the day before, and the days of the posts that were fetched for its links."""
        listings, day = self.listings.only(wanted["collection"].unique()), pl.col("created_at").dt.date().alias("day")
        fetched = listings.found("found_posts").filter(relation="linked").select("collection", day).collect()
        own = [(name, day) for name, each in listings.by_name.items() for day in each.collection.days]
        days = pl.DataFrame([*own, *((name, day - DAY) for name, day in own)], fetched.schema, orient="row")
        days = pl.concat([days, fetched])
        ids = wanted.select(post_links.short_id(pl.col("identity")).unique()).to_series().to_list()
        may_be_linked = pl.col("id").str.extract(r"([^/_]+)$").is_in(ids) | pl.col("url").str.contains_any(ids)
        stored = listings.posts(days["day"]).select(*KEY, "url", "links", day)
        posts = stored.filter(pl.col("links").list.len() > 0, may_be_linked).sort(KEY).collect()
        posts = posts.select(post_links.of_posts(posts), "links", "day")
        posts = posts.join(wanted, on="identity", maintain_order="left")
        return posts.join(days, on=["collection", "day"], how="semi", maintain_order="left").drop("day")


def read_shard(files: Sequence[LakePath]) -> pl.DataFrame:
    return without_known(pl.concat(map(spilled, files), how="diagonal_relaxed"))

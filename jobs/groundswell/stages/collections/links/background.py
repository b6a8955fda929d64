"""What is known about a candidate's domain, apart from the candidate itself."""

from collections.abc import Mapping

import polars as pl

from groundswell.stages.collections.links.candidates import IN_ORDER
from groundswell.stages.collections.method.matching import shares_in
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import domains
from groundswell.text.urls.words import address_words

PROFILE = ("followers", "following", "location")


def posts_of_sites(sightings: pl.DataFrame, sites: pl.LazyFrame) -> pl.DataFrame:
    """For each list and domain, its best sighting by an account that the domain's front page links to."""
    accounts = sites.select("domain", account="accounts").explode("account").collect()
    account = pl.col("author").str.to_lowercase().str.strip_prefix("@").alias("account")
    posts = sightings.filter(pl.col("domain").is_in(accounts["domain"].implode()))
    posts = posts.select("list", "domain", account, *IN_ORDER, *(f"author_{name}" for name in PROFILE))
    return _most_followed(posts.join(accounts, on=["domain", "account"], how="semi"))


def site_accounts(posts: pl.DataFrame) -> pl.DataFrame:
    """From the `posts_of_sites` of every shard."""
    return _most_followed(posts).select("list", "domain", **{f"domain_{name}": f"author_{name}" for name in PROFILE})


def _most_followed(posts: pl.DataFrame) -> pl.DataFrame:
    posts = posts.sort("author_followers", *IN_ORDER, nulls_last=[False, *[True] * len(IN_ORDER)])
    return posts.unique(["list", "domain"], keep="last")


def domain_pages(pages: pl.LazyFrame, queries: Mapping[str, str | None]) -> pl.DataFrame:
    """For each collection with a query. A page matches if its title or address has half of the query's words."""
    counts = [pl.DataFrame(schema=dict.fromkeys(["collection", "domain"], pl.String))]
    asked = {name: query for name, query in queries.items() if query}
    known = pages.filter(pl.lit(bool(asked)), status=200).select("final_url", "title").collect()
    if (known := known.unique("final_url", keep="last")).height:
        words = pl.concat_str(*address_words(known["final_url"]), "title", separator=" ", ignore_nulls=True)
        sites = domains(known["final_url"]).to_frame()
        for name, shares in zip(asked, shares_in(asked.values(), known.select(words).to_series()), strict=True):
            by_site = sites.with_columns(collection=pl.lit(name), matches=shares >= 0.5).group_by(
                "collection", "domain"
            )
            counts.append(by_site.agg(n_domain_pages=pl.len(), n_domain_matches=pl.sum("matches")))
    return pl.concat(counts, how="diagonal")


def references(found_links: pl.LazyFrame) -> pl.DataFrame:
    """Wikipedia's, as sightings with their domains."""
    rows = found_links.filter(origin="wikipedia").collect()
    urls = pl.Series([crawl_url(link) for link in rows["posted_url"]], dtype=pl.String)
    return rows.with_columns(domains(urls), created_at="found_at")


def reputations(references: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Counts for each list and domain, and for each list."""
    n_articles, n_main = pl.col("found_in").n_unique(), (pl.col("rank") == 1).sum()
    return (
        references.group_by("list", "domain").agg(n_citing_articles=n_articles, n_domain_references=n_main),
        references.group_by("list").agg(n_wikipedia_articles=n_articles, n_references=n_main),
    )

"""A URL's registered domain, by the Public Suffix List that ships with tldextract."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from tldextract import TLDExtract

HOST = r"^[A-Za-z]+://(?:[^/?#]*@)?(\[[^\]]*\]|[^/:?#]+)"
FOR_EXAMPLES = (".example", ".test", ".invalid")


@lru_cache(maxsize=100_000)
def registered_domain(host: str) -> str:
    """`bbc.co.uk` for `www.bbc.co.uk`. A site on a shared host, such as Blogspot, is a domain, as is an address."""
    host = host.lower().rstrip(".")
    parts = _suffix_list()(host)
    if parts.ipv4 or parts.ipv6:
        return host
    return parts.top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


@lru_cache(maxsize=100_000)
def has_known_ending(host: str) -> bool:
    """A host that was cut short, or that ran into the next word, seldom has one."""
    host = host.rstrip(".")
    return host.endswith(FOR_EXAMPLES) or bool(_suffix_list()(host).suffix)


def domains(urls: pl.Series) -> pl.Series:
    """The registered domain of each absolute URL. Each distinct host is looked up once."""
    hosts = urls.str.extract(HOST)
    distinct = hosts.drop_nulls().unique()
    found = pl.Series([registered_domain(host) for host in distinct.to_list()], dtype=pl.String)
    return hosts.replace_strict(distinct, found, default=None, return_dtype=pl.String).alias("domain")


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)

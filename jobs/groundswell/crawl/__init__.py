"""Polls the configured sources into the lake, expands collections and tracks authors."""

from groundswell.crawl.lookups import Lookup
from groundswell.crawl.polling import crawl
from groundswell.crawl.rebuilding import rebuild
from groundswell.sources.health import status

__all__ = ["Lookup", "crawl", "rebuild", "status"]

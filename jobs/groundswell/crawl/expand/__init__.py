"""Fetches for open collections: searches, threads, references, and the candidate links themselves."""

from groundswell.crawl.expand.flow import Expanded, expand, fetch_links_of_voices, poll_and_expand

__all__ = ["Expanded", "expand", "fetch_links_of_voices", "poll_and_expand"]

"""Ranks a collection's authors: `witness`, `masir`, and three centralities."""

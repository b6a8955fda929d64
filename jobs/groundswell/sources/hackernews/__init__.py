"""Hacker News, through Algolia's API."""

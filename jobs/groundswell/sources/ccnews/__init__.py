"""Common Crawl's news archive."""

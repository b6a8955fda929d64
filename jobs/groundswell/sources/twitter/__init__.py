"""Twitter. Its saved files can be ingested, but it is not crawled."""

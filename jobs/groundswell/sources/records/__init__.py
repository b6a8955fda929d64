"""What the services share to map their records to posts, for the crawl, the rebuild and the ingest alike."""

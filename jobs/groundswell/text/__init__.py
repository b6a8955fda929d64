"""Pure helpers: words, tags, queries, dates, addresses and places."""

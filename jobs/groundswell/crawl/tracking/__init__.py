"""Fetches the authors of open collections, likeliest first, and tracks the most prominent."""

"""The one query language of collections and rankings."""

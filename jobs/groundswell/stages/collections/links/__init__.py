"""Judges fetched links, and gathers a collection's links into its candidates."""

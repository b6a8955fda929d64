"""Bluesky: its Jetstream and its public API."""

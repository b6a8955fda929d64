"""Reddit: its API and its dumps."""

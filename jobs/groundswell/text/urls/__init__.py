"""Pure functions on URLs and hosts."""

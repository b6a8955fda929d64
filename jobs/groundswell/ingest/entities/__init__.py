"""Builds the entity index from Wikipedia's dumps."""

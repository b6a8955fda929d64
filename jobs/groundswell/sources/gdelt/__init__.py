"""GDELT's Global Knowledge Graph."""

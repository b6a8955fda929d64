"""Keeping a lake healthy: maintenance and monitoring."""

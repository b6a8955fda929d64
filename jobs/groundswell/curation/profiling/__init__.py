"""Profiles of link lists that a curator brings."""

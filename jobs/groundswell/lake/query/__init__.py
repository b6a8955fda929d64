"""Reads the lake for people and programs."""

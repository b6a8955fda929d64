"""The Python API: a method for each command, and what the methods return."""

from groundswell.app.api.commands import Groundswell

__all__ = ["Groundswell"]

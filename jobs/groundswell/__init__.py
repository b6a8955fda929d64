"""Groundswell finds emerging topics and events in posts and news, for web archives."""

from typing import TYPE_CHECKING

from groundswell.errors import GateError, GroundswellError

if TYPE_CHECKING:
    from groundswell.app.api import Groundswell

__all__ = ["GateError", "Groundswell", "GroundswellError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `--help` and DAG parsing do not import the data libraries.
    if name == "Groundswell":
        from groundswell.app.api import Groundswell

        return Groundswell
    raise AttributeError(f"module 'groundswell' has no attribute '{name}'")

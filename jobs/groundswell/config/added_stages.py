"""The stages that users' packages add."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType

from groundswell.errors import SettingsError


@cache
def added_stages() -> dict[str, str]:
    """The module of each, by the stage's name."""
    return {entry.name: entry.module for entry in entry_points(group="groundswell.stages")}


def import_added(name: str) -> ModuleType:
    """A broken one is not skipped, because `forget` would then miss its tables."""
    try:
        return import_module(module := added_stages()[name])
    except Exception as error:
        raise SettingsError(
            f"The stage '{name}' cannot be loaded from {module}: {error}. Repair its package, or uninstall it."
        ) from error

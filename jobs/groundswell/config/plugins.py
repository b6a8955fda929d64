"""What users' packages add by entry points, such as topic methods and stages."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType
from typing import TypeVar

from groundswell.errors import SettingsError, suggestion

Plugin = TypeVar("Plugin")


def plugin_names(group: str) -> list[str]:
    """The names that are installed under `groundswell.GROUP`. Nothing is imported."""
    return sorted(entry_points(group=f"groundswell.{group}").names)


def load_plugin(group: str, name: str, kind: type[Plugin], built_in: Mapping[str, Plugin]) -> Plugin:
    """The built-in one of this name, or else the installed one, which must be a `kind`."""
    if name in built_in:
        return built_in[name]
    noun, installed = group.removesuffix("s").replace("_", " "), entry_points(group=f"groundswell.{group}")
    if name not in installed.names:
        raise SettingsError(f"There is no {noun} '{name}'. {suggestion(name, [*built_in, *plugin_names(group)])}")
    entry = installed[name]
    try:
        plugin = entry.load()
    except Exception as error:
        raise SettingsError(f"The {noun} '{name}' cannot be loaded from {entry.value}: {error}.") from error
    if not isinstance(plugin, kind):
        raise SettingsError(f"The {noun} '{name}' must be a {kind.__name__}, and {entry.value} is not.")
    return plugin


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

"""Finds the stages: each folder here with a `stage.py`, and each entry point of a user's package."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundswell.config.plugins import added_stages, import_added
from groundswell.errors import SettingsError, suggestion

if TYPE_CHECKING:
    from groundswell.runtime.stage import Stage

FIRST = "topics"
"""It puts new settings in force, so it runs before any other."""


def known_names() -> list[str]:
    """In the order of the alphabet, which takes no import."""
    return sorted({*_built_in(), *added_stages()})


def stage(name: str) -> "Stage[Any, Any]":
    """It is imported only now, so that a short run does not load every method."""
    if name not in known_names():
        raise SettingsError(f"There is no stage '{name}'. {suggestion(name, known_names())}")
    module = import_module(f"{__package__}.{name}.stage") if name in _built_in() else import_added(name)
    declared: Stage[Any, Any] = module.STAGE
    return declared


def stage_names(wanted: Iterable[str] = ()) -> list[str]:
    """These stages and all that they need, in the order in which they run. With none, every stage.

    Added stages come last, so that their failure stops no built-in one.
    """
    names = {each for name in list(wanted) or known_names() for each in _with_needs(name)}
    return sorted(names, key=lambda name: (name not in _built_in(), len(_with_needs(name)), name != FIRST, name))


@cache
def _built_in() -> list[str]:
    return [path.parent.name for path in Path(__file__).parent.glob("*/stage.py")]


def _with_needs(name: str, *needed_by: str) -> set[str]:
    if name in needed_by:
        raise SettingsError(f"The stage '{name}' needs itself.")
    return {name}.union(*(_with_needs(need, name, *needed_by) for need in stage(name).needs))

"""Finds the stages: each folder here with a `stage.py`, and each entry point of a user's package."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from groundswell.errors import SettingsError, suggestion
from groundswell.lake.contracts import ENTRY_POINTS
from groundswell.runtime.stage import Stage

FIRST = "topics"
"""It puts new settings in force, so it runs before any other."""


@cache
def _modules() -> dict[str, str]:
    own = [path.parent.name for path in Path(__file__).parent.glob("*/stage.py")]
    added = {entry.name: entry.module for entry in entry_points(group=ENTRY_POINTS)}
    return added | {name: f"{__package__}.{name}.stage" for name in own}


def stage(name: str) -> Stage[Any, Any]:
    """It is imported only now, so that a short run does not load every method."""
    if name not in _modules():
        raise SettingsError(f"There is no stage '{name}'. {suggestion(name, stage_names())}")
    declared: Stage[Any, Any] = import_module(_modules()[name]).STAGE
    return declared


def stage_names(wanted: Iterable[str] = ()) -> list[str]:
    """These stages and all that they need, in the order in which they run. With none, every stage."""
    names = {each for name in list(wanted) or _modules() for each in _with_needs(name)}
    return sorted(names, key=lambda name: (len(_with_needs(name)), name != FIRST, name))


def _with_needs(name: str) -> set[str]:
    return {name}.union(*map(_with_needs, stage(name).needs))

"""Errors that a user can act on. The command line prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from groundswell.paths import LakePath


class GroundswellError(Exception):
    """The base of every error Groundswell raises on purpose."""


class SettingsError(GroundswellError):
    """A setting or an argument is unknown, invalid, or differs from the one pinned to the stream."""


class InputError(GroundswellError):
    """An input cannot be used."""


class LakeError(GroundswellError):
    """The lake is missing, busy or of another format version."""


class GateError(GroundswellError):
    """A table broke its contract, so nothing was published."""

    def __init__(self, message: str, report: LakePath | None = None) -> None:
        super().__init__(message)
        self.report = report


def suggestion(unknown: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them when none is near."""
    names = sorted(known)
    if nearest := get_close_matches(unknown, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none yet."

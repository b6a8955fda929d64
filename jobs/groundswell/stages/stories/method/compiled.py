"""Compiles the loops that cannot be vectorised, because each post depends on the one before."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:8]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """The function may not allocate. Without reference counts it compiles sooner, and passing arrays costs nothing."""
    # Numba's cache is named after the function, and does not notice a change in another file that the function calls.
    function.__qualname__ += f"_{_VERSION}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inner(function: Function) -> Function:
    """For what only compiled functions call. It is built into them, with no costly entry point for Python."""
    return register_jitable(**_OPTIONS)(function)

"""Compiles the loops that cannot be vectorised."""

import hashlib
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_STEPS = 100_000
_ONCE, _n_steps = Lock(), Counter[object]()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Saved:
    """Numba's cache of one function. If it is damaged, or cannot be written, that only costs time."""

    def __init__(self, saved: Any) -> None:
        self._saved = saved

    def __getattr__(self, name: str) -> Any:
        return getattr(self._saved, name)

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        try:
            loaded = self._saved.load_overload(types, context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self._saved.flush()
            return None
        # Two processes that compile for different types at once give their files the same name.
        return loaded if loaded and loaded.signature.args == types else None

    def save_overload(self, types: tuple[Any, ...], result: Any) -> None:
        with suppress(Exception):
            self._saved.save_overload(types, result)


def compiled(function: Function) -> Function:
    """The function may not allocate. Without reference counts it compiles sooner, and passing arrays costs nothing."""
    return _jitted(function, **_OPTIONS)


def compiled_allocating(function: Function) -> Function:
    """For a function that makes arrays of its own."""
    return _jitted(function)


def _jitted(function: Function, **options: Any) -> Function:
    import numba
    from numba.core.caching import FunctionCache

    # Numba's cache is named after the function, and does not notice a change in another file that the function calls.
    function.__qualname__ += f"_{_version_of(Path(function.__code__.co_filename).parent)}"
    loop: Any = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # No folder can be written.
        loop._cache = _Saved(FunctionCache(function))  # type: ignore[no-untyped-call]
    return cast(Function, loop)


def inner(function: Function) -> Function:
    """For what only compiled functions of its folder call. It is built into them, with no entry point for Python."""
    import numba  # Importing a submodule first would not wait for another thread that is loading Numba.

    return numba.extending.register_jitable(**_OPTIONS)(function)


def compiled_if_long(n_steps: int, function: Function, *inners: Callable[..., Any]) -> Function:
    """Python runs a loop until it has taken about half as long as Numba takes to load. A small command never does."""
    _n_steps[function] += n_steps
    if _n_steps[function] < INTERPRETED_STEPS and "numba" not in sys.modules:
        return function
    with _ONCE:
        return cast(Function, _compiled_with(function, inners))


@cache
def _compiled_with(function: Callable[..., Any], inners: tuple[Callable[..., Any], ...]) -> Callable[..., Any]:
    for each in inners:
        inner(each)
    return compiled(function)


@cache
def _version_of(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:8]

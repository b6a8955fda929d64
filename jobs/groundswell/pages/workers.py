"""Spreads the reading of pages over processes, once there are enough of them."""

from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from typing import Any

from groundswell.runtime.engines.processes import Result, submit_to

# Starting the processes takes about as long as reading this many pages.
READ_IN_PLACE = 150
_n_read = count()


def submit(workers: int | None, read: Callable[..., Result], *arguments: Any) -> Future[Result]:
    return submit_to(workers if next(_n_read) >= READ_IN_PLACE else 1, read, *arguments)

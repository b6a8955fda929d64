"""Lets overlapping crawls leave a job to whichever began it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta

from groundswell.errors import LakeError
from groundswell.lake import Lake


@contextmanager
def lease_if_free(lake: Lake, name: str) -> Iterator[bool]:
    """Gives False at once if another process holds the lease."""
    with ExitStack() as held:
        try:
            held.enter_context(replace(lake, lease_wait=timedelta(0)).lease(name))
            is_free = True
        except LakeError:
            is_free = False
        yield is_free


def crawl_lease(name: str) -> str:
    return f"crawl-{name}"

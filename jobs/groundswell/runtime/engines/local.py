"""Runs tasks on this machine's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

from groundswell.progress import progress
from groundswell.runtime.engines.base import Outcome, Task


class LocalEngine:
    """Threads suffice, because Polars, Arrow, NumPy and SciPy release the interpreter while they work."""

    is_local = True

    def __init__(self, workers: int | None = None) -> None:
        self.slots = workers or os.cpu_count() or 1
        # Several threads may map at once, and memory must still be that of `slots` tasks.
        self._free = Semaphore(self.slots)

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task], label: str) -> list[Outcome]:
        def in_a_slot(task: Task) -> Outcome:
            with self._free:
                return work(task)

        outcomes = []
        with ThreadPoolExecutor(self.slots) as pool, progress(label, len(tasks), "tasks") as advance:
            for outcome in pool.map(in_a_slot, tasks):
                outcomes.append(outcome)
                advance(1)
        return outcomes

"""Runs stages that do not need each other at the same time. Each has serial work, which would leave cores idle."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import TypeVar

from groundswell.errors import GroundswellError
from groundswell.lake.store import stop_signal
from groundswell.runtime.engines import Engine
from groundswell.runtime.engines.base import Outcome, Task

Done = TypeVar("Done")
log = logging.getLogger(__name__)


@dataclass
class _Stoppable:
    """Ctrl-C reaches only the main thread. Others learn of it at their next task, or in a wait for a lease."""

    engine: Engine
    is_local: bool
    stop: Event

    @property
    def slots(self) -> int:
        return self.engine.slots

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task], label: str) -> list[Outcome]:
        # The signal cannot travel to another process.
        work = partial(self._unless_stopped, work) if self.is_local else work
        return self._unless_stopped(lambda own: self.engine.map(work, own, label), tasks)

    def run(self, job: Callable[[Engine], Done]) -> Done:
        stop_signal.set(self.stop)
        return job(self)

    def _unless_stopped(self, work: Callable[[Task], Outcome], task: Task) -> Outcome:
        if self.stop.is_set():
            raise CancelledError
        return work(task)


def side_by_side(jobs: Sequence[Callable[[Engine], Done]], engine: Engine) -> Iterator[Done]:
    """What each gave, in order. If any fails, the others finish. Then one failure is raised, and the rest logged."""
    stoppable, last = _Stoppable(engine, engine.is_local, Event()), Future[Done]()
    with ThreadPoolExecutor(len(jobs)) as pool:
        try:
            others = [pool.submit(copy_context().run, stoppable.run, job) for job in jobs[:-1]]
            try:
                last.set_result(jobs[-1](engine))
            except Exception as error:
                last.set_exception(error)
            wait(others)
        finally:
            stoppable.stop.set()
    failures = [failure for job in [*others, last] if (failure := job.exception())]
    yield from (job.result() for job in [*others, last] if not job.exception())
    for failure in failures[1:]:
        log.error("%s", failure, exc_info=None if isinstance(failure, GroundswellError) else failure)
    if failures:
        raise failures[0]

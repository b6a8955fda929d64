"""One pool of processes for all threads, for the work that holds the interpreter lock."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from typing import Any, TypeVar

import loky  # type: ignore[import-untyped]

Result = TypeVar("Result")

# Of input to parse. Less is done before the processes have started.
BYTES_WORTH_PROCESSES = 100_000_000
IDLE_SECONDS = 10
# Threads would gain nothing by working at once, and each would load the language profiles.
_in_place = threading.Lock()
_submitting = threading.Lock()


def submit_to(workers: int | None, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """With one worker, it is done in place. The pool stops when idle.

    Unlike the standard library's pool, loky's does not run the caller's script again in each process.
    """
    workers = workers or loky.cpu_count()
    if workers > 1 and _may_start_processes():
        with _submitting:
            try:
                pending: Future[Result] = _pool(workers).submit(work, *arguments)
            except BrokenExecutor:  # A process was killed, and the work that it had has failed already.
                _pool.cache_clear()
                pending = _pool(workers).submit(work, *arguments)
        return pending
    done: Future[Result] = Future()
    with _in_place:
        done.set_result(work(*arguments))
    return done


@cache
def _pool(workers: int) -> Any:
    """Not loky's reusable executor, of which each thread gets its own."""
    return loky.ProcessPoolExecutor(workers, timeout=IDLE_SECONDS)


def _may_start_processes() -> bool:
    """A Spark task has been given one core, and a daemon may have no children."""
    spark = sys.modules.get("pyspark.taskcontext")
    return not (spark and spark.TaskContext.get()) and not multiprocessing.current_process().daemon

"""Where Great Expectations runs: in this process, or beside it, so that its slow import takes another core."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any, TypeVar

from groundswell import validator
from groundswell.collector import collect_seldom
from groundswell.errors import GroundswellError

Result = TypeVar("Result")

# It imports these if they are installed, but our rows are always in pandas.
OTHER_ENGINES = ("pyspark", "sqlalchemy")


class Host:
    def __init__(self) -> None:
        self.is_beside = False
        """For a command or a task. A user's program may go on to use the library itself."""
        # Great Expectations keeps its context, and the batch being validated, in globals.
        self._in_use = threading.Lock()
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def warm_up(self) -> None:
        """Starts the import now, so that it overlaps the work whose result will be gated."""
        if self._is_here:
            threading.Thread(target=self.load_here, name="gate-warm-up").start()
        else:
            self._started()

    def load_here(self) -> None:
        with self._in_use:
            validator.batch_definition()

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        with self._in_use:
            if self._is_here:
                return function(*arguments)
            process = self._started()
            assert process.stdin
            assert process.stdout
            try:
                pickle.dump((function, arguments), process.stdin)
                process.stdin.flush()
                answer: tuple[Result, str] = pickle.load(process.stdout)
            except BaseException as error:
                # Its answer must not be taken for that of the next call.
                self._stop()
                if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    raise
                raise GroundswellError("The gate's process ended, perhaps for lack of memory. Try again.") from None
        if answer[1]:
            raise RuntimeError(f"Great Expectations failed:\n{answer[1]}")
        return answer[0]

    @property
    def _is_here(self) -> bool:
        """A plugin that has imported the library may have declared expectations, which no other process knows."""
        return not self.is_beside or "great_expectations" in sys.modules

    def _started(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-P", "-m", __name__]
                variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
                atexit.register(self._stop)
            return self._process

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _serve() -> None:
    """Ends when its parent does, which closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    collect_seldom()
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(OTHER_ENGINES))
    _import_statistics_on_first_use()
    validator.batch_definition()
    while requests.peek(1):
        function, arguments = pickle.load(requests)
        try:
            answer = function(*arguments), ""
        except Exception:
            answer = None, traceback.format_exc()
        pickle.dump(answer, answers)
        answers.flush()


def _import_statistics_on_first_use() -> None:
    """They take a quarter of its import, and only its tests of distributions use them."""
    import scipy

    if (spec := find_spec("scipy.stats")) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        scipy.stats = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(scipy.stats)


host = Host()

if __name__ == "__main__":
    _serve()

import os
import signal
from concurrent.futures import BrokenExecutor

import pytest

from groundswell.runtime.engines import LocalEngine
from groundswell.runtime.engines.processes import submit_to


def test_the_threads_of_every_run_share_one_pool():
    def process_id(_):
        return submit_to(2, os.getpid).result()

    used = {pid for _ in range(3) for pid in LocalEngine(4).map(process_id, range(8), "Asking")}
    assert os.getpid() not in used
    assert len(used) <= 2


def test_a_killed_process_fails_its_own_work_and_not_what_comes_later():
    with pytest.raises(BrokenExecutor):
        submit_to(2, signal.raise_signal, signal.SIGKILL).result()
    assert submit_to(2, abs, -1).result() == 1

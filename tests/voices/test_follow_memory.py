import tracemalloc

import numpy as np

from groundswell.stages.voices.method.accounts import _within_crowds
from groundswell.stages.voices.method.numbering import NOBODY


def test_follows_between_strangers_leave_nothing_in_memory():
    strangers, chains = np.full(100_000, NOBODY, np.int32), np.zeros((1, 5), np.int32)
    _within_crowds(strangers, strangers, chains, 1)  # Compiles it.
    tracemalloc.start()
    found = _within_crowds(strangers, strangers, chains, 1)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert not found.size
    assert held < len(strangers)

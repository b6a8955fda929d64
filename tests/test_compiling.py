import numba
import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

from groundswell.compiling import compiled


def loop():
    """As a new process would have it."""

    def first(values):
        return values[0]

    return compiled(first)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    return tmp_path / "cache"


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(folder, ending):
    loop()(np.ones(1))
    (path,) = folder.rglob(f"*.{ending}")
    path.write_bytes(b"")
    assert loop()(np.ones(1)) == 1
    assert (again := loop())(np.ones(1)) == 1
    assert again.stats.cache_hits


def test_a_loop_runs_where_no_folder_can_be_written(folder):
    folder.touch()
    assert loop()(np.ones(1)) == 1


@pytest.mark.usefixtures("folder")
def test_a_loop_runs_on_a_full_disk(monkeypatch):
    def full(*_):
        raise OSError

    monkeypatch.setattr(IndexDataCacheFile, "save", full)
    assert loop()(np.ones(1)) == 1


def test_code_that_another_process_saved_for_other_types_is_not_run(folder):
    for kind in (float, int):
        loop()(np.ones(1, kind))
    for_floats, for_ints = sorted(folder.rglob("*.nbc"))
    for_ints.replace(for_floats)
    assert loop()(np.full(1, 0.5)) == 0.5

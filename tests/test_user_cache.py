from itertools import count

import pytest

from groundswell.user_cache import built_once


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Each build gives the next number."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "some_library.py").write_text("version = 1")
    monkeypatch.syspath_prepend(tmp_path)
    builds = count(1)
    return lambda: int(built_once("number", lambda: b"%d" % next(builds), "some_library"))


def test_it_is_built_again_only_after_a_change_or_damage(ask, tmp_path):
    assert [ask(), ask()] == [1, 1]
    (stored,) = (tmp_path / "cache/groundswell").iterdir()
    stored.write_bytes(stored.read_bytes() + b"0")
    assert [ask(), ask()] == [2, 2]
    (tmp_path / "some_library.py").write_text("version = 2")
    assert [ask(), ask()] == [3, 3]


def test_a_cache_that_cannot_be_written_is_no_error(ask, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert [ask(), ask()] == [1, 2]

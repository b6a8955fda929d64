import pytest

from groundswell.curation.exports import flow
from groundswell.lake import gates
from support.crawls import Crawled
from support.loopback import Loopback, Reply


@pytest.fixture
def archive(tmp_path):
    return Crawled(tmp_path)


@pytest.fixture
def ungated(monkeypatch):
    """For tests of many nights, whose time the gate would take most of. The others pass through it."""
    for module in (flow, gates):
        monkeypatch.setattr(module, "gate", lambda *_: None)


@pytest.fixture
def site():
    with Loopback() as server:
        server.on("/robots.txt", Reply(status=404))
        yield server

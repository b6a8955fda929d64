"""The demo's lake, made once for each test worker, with the simulated world still serving."""

import json
import os
import shutil
import socket
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pytest

from groundswell.app.demo import tour
from groundswell.app.demo.server import serving
from groundswell.app.demo.world import World
from groundswell.config import Settings
from groundswell.config.loading import nested
from groundswell.config.section import format_duration

LOOPBACK = ("127.0.0.1", "::1", "localhost")
# Each part of a crawl still runs, but does not wait for the world's rate limit.
SMALL_CRAWL = {
    "crawl.recheck_pages": 1,
    "collections.max_posts": 20,
    "collections.max_threads": 1,
    "tracking.max_requests": 4,
}


@dataclass(frozen=True)
class Demo:
    settings: Settings
    """Its lake is not to be changed: a test that does takes a copy."""
    world: World
    token: str

    def copy_to(self, folder):
        """Gives `folder` a `lake`, and a `groundswell.toml` whose sources are the world's."""
        shutil.copytree(self.settings.lake.path, folder / "lake", symlinks=True)
        sections = self.settings.model_dump(exclude_unset=True, exclude={"lake"}, serialize_as_any=True)
        (folder / "groundswell.toml").write_text(as_toml(nested(SMALL_CRAWL, sections)))
        return folder


def as_toml(values, prefix=""):
    return "".join(
        as_toml(value, f"{prefix}{key}.") if isinstance(value, dict) else f"{prefix}{key} = {_as_value(value)}\n"
        for key, value in values.items()
    )


def _as_value(value):
    return json.dumps(value, default=format_duration)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with serving(datetime.now(UTC).replace(minute=0, second=0, microsecond=0)) as server:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(tour.TOKEN_VARIABLE, "")
            patch.setattr(tour, "serving", lambda _: nullcontext(server))
            settings = tour.take_tour(tmp_path_factory.mktemp("demo") / "lake", say=lambda _: None).settings
            token = os.environ[tour.TOKEN_VARIABLE]
        yield Demo(settings, server.world, token)


@pytest.fixture
def only_the_world(demo, monkeypatch):
    """Signs in to the world. Any look-up or connection beyond loopback is stopped, and fails the test."""
    stopped, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def check(host):
        if host not in LOOPBACK:
            stopped.append(host)
            raise ConnectionRefusedError(host)

    def guarded_connect(self, address):
        if self.family != socket.AF_UNIX:
            check(address[0])
        connect(self, address)

    def guarded_look_up(host, *rest, **options):
        check(host)
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    monkeypatch.setenv(tour.TOKEN_VARIABLE, demo.token)
    monkeypatch.delenv("GROUNDSWELL_WEBHOOK", raising=False)
    yield
    assert stopped == []


@pytest.fixture
def in_demo_copy(demo, only_the_world):
    """The working folder holds a copy of the demo's lake and its settings."""
    return demo.copy_to(Path.cwd())

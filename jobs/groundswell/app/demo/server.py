"""Serves a world from one port of 127.0.0.1, telling its hosts apart by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from urllib.parse import parse_qs, urlsplit

from groundswell.app.demo import web
from groundswell.app.demo.creation import create_world
from groundswell.app.demo.replies import NOT_FOUND, Reply
from groundswell.app.demo.social import SocialServer
from groundswell.app.demo.world import SOCIAL


@dataclass(frozen=True)
class Served:
    host: str
    target: str
    status: int


class WorldServer(ThreadingTCPServer):
    """Not an HTTPServer, which looks its own name up in DNS."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, end: datetime) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.world = create_world(end, self.server_address[1])
        self.social = SocialServer(self.world)
        self.served: list[Served] = []
        self._turn = Lock()

    def answer(self, host: str, target: str) -> Reply:
        name, parts = self.world.hosts.get(host), urlsplit(target)
        with self._turn:
            if name == SOCIAL:
                reply = self.social.answer(parts.path, parse_qs(parts.query))
            else:
                reply = web.answer(self.world, name, parts.path, parse_qs(parts.query)) if name else NOT_FOUND
            self.served.append(Served(host, target, reply.status))
        return reply


@contextmanager
def serving(end: datetime) -> Iterator[WorldServer]:
    """A world whose last posts come just before `end`."""
    with WorldServer(end) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: WorldServer

    def do_GET(self) -> None:
        reply = self.server.answer(self.headers.get("Host", ""), self.path)
        body = reply.body.encode()
        self.send_response(reply.status)
        content = {"Content-Type": f"{reply.media_type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (content | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are listed in `served`, not printed."""

"""One polite HTTP client, which writes what it fetches to WARC."""

from groundswell.net.client import Client
from groundswell.net.errors import FetchError, RefusedError, RobotsError, StatusError, ThrottledError
from groundswell.net.messages import Request, Response, Validators
from groundswell.net.transport import WebSocket

__all__ = [
    "Client",
    "FetchError",
    "RefusedError",
    "Request",
    "Response",
    "RobotsError",
    "StatusError",
    "ThrottledError",
    "Validators",
    "WebSocket",
]

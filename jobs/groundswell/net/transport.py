"""Connections, under the rule that only public addresses are reached."""

import asyncio
import errno
import resource
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib.metadata import version
from types import SimpleNamespace

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from groundswell.config.hosts import HostList, is_public
from groundswell.config.net import NetSettings
from groundswell.net.errors import FetchError, RefusedError, TransientError
from groundswell.net.hops import Hop
from groundswell.warc.bodies import BodyError, BodyTooLargeError

PRODUCT = "Groundswell"
NOT_PUBLIC = "its address is not public. If the host is yours, add it to net.allow_hosts"
LONGEST_HEADER = 65_536
OPEN_FILES = 10_240
KEEP_ALIVE_SECONDS = 5


def user_agent(contact: str) -> str:
    product = f"{PRODUCT}/{version('groundswell')}"
    return f"{product} (+{contact})" if contact else product


def public_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Every connection's socket is made here, after DNS, so no answer or spelling can get round the check."""
    family, kind, protocol, _, destination = address
    if not is_public(str(destination[0])):
        raise OSError(errno.EACCES, NOT_PUBLIC)
    return socket.socket(family, kind, protocol)


class Resolver(aiohttp.ThreadedResolver):
    """Names under `.localhost` are loopback (RFC 6761). Some systems would ask a DNS server for them."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if not host.rstrip(".").endswith(".localhost"):
            return await super().resolve(host, port, family)
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host="127.0.0.1", port=port, family=socket.AF_INET, proto=0, flags=numeric)
        ]


class Transport:
    """Listed hosts have a connection pool of their own, so that no other URL can reuse their connections."""

    def __init__(self, settings: NetSettings) -> None:
        _allow_many_sockets()
        self._is_listed = lru_cache(maxsize=4096)(HostList(settings.allow_hosts).has)
        connector = partial(aiohttp.TCPConnector, limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS, resolver=Resolver())
        self._guarded = _session(settings, connector(socket_factory=public_socket))
        self._exempt = _session(settings, connector())

    def session_for(self, url: URL) -> aiohttp.ClientSession:
        return self._exempt if self._is_listed(url.raw_host or "", url.port) else self._guarded

    async def close(self) -> None:
        await self._guarded.close()
        await self._exempt.close()


@contextmanager
def explained(hop: Hop) -> Iterator[None]:
    """Replaces aiohttp's errors, which quote URLs and headers with their secrets."""
    try:
        yield
    except BodyTooLargeError as error:
        raise RefusedError(hop.shown, str(error)) from None
    except BodyError as error:
        raise TransientError(hop.shown, str(error)) from None
    except TimeoutError:
        raise TransientError(hop.shown, "it took longer than net.timeout_seconds") from None
    except aiohttp.ClientSSLError as error:
        cause = getattr(error.os_error, "verify_message", None) or "the handshake failed"
        raise FetchError(hop.shown, f"the connection is not secure ({cause})") from None
    except aiohttp.ClientConnectorError as error:
        if NOT_PUBLIC in str(error.os_error):
            raise RefusedError(hop.shown, NOT_PUBLIC) from None
        is_unknown = isinstance(error, aiohttp.ClientConnectorDNSError)
        raise TransientError(hop.shown, "the host was not found" if is_unknown else "the connection failed") from None
    except ValueError:
        raise RefusedError(hop.shown, "its host or one of its headers is malformed") from None
    except aiohttp.ClientResponseError:
        raise TransientError(hop.shown, "the answer is not valid HTTP") from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ConnectionError):
        raise TransientError(hop.shown, "the connection was cut before the answer was complete") from None


def _allow_many_sockets() -> None:
    """A connection stays open for a while after its answer, and a shell's usual limit is 256 or 1,024 files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _session(settings: NetSettings, connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    tracing = aiohttp.TraceConfig()
    tracing.on_request_headers_sent.append(_mark_sent)
    tracing.on_request_redirect.append(_refuse_redirect)
    return aiohttp.ClientSession(
        connector=connector,
        headers={"User-Agent": user_agent(settings.contact), "Accept-Encoding": "gzip"},
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        timeout=aiohttp.ClientTimeout(),
        max_line_size=LONGEST_HEADER,
        max_field_size=LONGEST_HEADER,
        trace_configs=[tracing],
    )


async def _refuse_redirect(_: object, __: object, redirect: aiohttp.TraceRequestRedirectParams) -> None:
    """aiohttp would follow one by itself in a WebSocket handshake, in the first host's pool and with its secrets."""
    redirect.response.close()
    raise aiohttp.WSServerHandshakeError(redirect.response.request_info, (), status=redirect.response.status)


async def _mark_sent(session: aiohttp.ClientSession, context: SimpleNamespace, sent: object) -> None:
    """A host's delay counts from here, since a slow connect would otherwise bring two requests close together."""
    if context.trace_request_ctx:
        context.trace_request_ctx["pace"].mark_sent()


class WebSocket:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, hop: Hop) -> None:
        self._socket, self._hop = socket, hop

    async def send(self, message: str) -> None:
        try:
            await self._socket.send_str(message)
        except ConnectionError:
            raise TransientError(self._hop.shown, "the stream was cut") from None

    async def receive(self, within_seconds: float) -> bytes | None:
        """The next message, or None once the server has closed in good order.

        Raises TimeoutError if none comes in time, after which the socket is still usable, and FetchError on a cut.
        """
        async with asyncio.timeout(within_seconds):
            message = await self._socket.receive()
        if message.type is aiohttp.WSMsgType.TEXT:
            return str(message.data).encode()
        if message.type is aiohttp.WSMsgType.BINARY:
            return bytes(message.data)
        if message.type is aiohttp.WSMsgType.CLOSE and message.data in (0, 1000, 1001):
            return None
        raise TransientError(self._hop.shown, f"the stream was cut (code {self._socket.close_code})")

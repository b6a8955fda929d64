import asyncio
import gzip
import json
import zlib
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import brotli
import pytest
import zstandard
from multidict import CIMultiDict

from groundswell.net import FetchError, RefusedError, Request, StatusError, ThrottledError
from groundswell.net.pacing import asked_pause
from support.archives import records
from support.loopback import Messages, Reply

NOW = datetime(2027, 1, 3, 12, tzinfo=UTC)
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstandard.compress,
}


def gaps(server):
    return [later.at - earlier.at for earlier, later in pairwise(server.seen)]


def test_the_request_goes_out_as_written(fetch, server):
    server.on("/s", Reply({"ok": 1}, headers={"Link": '</s?max_id=4>; rel="next"'}))
    response = fetch(server.url("/s?q=a%252Fb#top"), params={"tag": ["a b", "é&"]}, net={"contact": "ops@news.example"})
    assert server.seen[0].target == "/s?q=a%252Fb&tag=a%20b&tag=%C3%A9%26"
    assert server.seen[0].headers["User-Agent"].endswith("(+ops@news.example)")
    assert (json.loads(response.body), response.links) == ({"ok": 1}, {"next": server.url("/s?max_id=4")})


def test_server_errors_and_cuts_are_retried(fetch, server, lake):
    cuts = Reply(b"whole", cut_after=2), Reply(b"whole", chunked=True, cut_after=2)
    server.on("/", Reply(status=503), *cuts, Reply(b"whole"))
    assert fetch(server.url("/")).body == b"whole"
    assert [(record.status, record.body()) for record in records(lake, "response")] == [(503, b""), (200, b"whole")]


def test_retries_back_off_and_end(fetch, server):
    server.on("/", Reply(status=500))
    with pytest.raises(StatusError, match="500"):
        fetch(server.url("/"), net={"retries": 2, "backoff_seconds": 0.05}).raise_for_status()
    first, second = gaps(server)
    assert first >= 0.05 and second >= 0.1


def test_a_client_error_is_not_retried(fetch, server):
    assert fetch(server.url("/missing")).status == 404
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(b"whole", cut_after=2), "cut before"),
        (Reply(delay=30), "net.timeout_seconds"),
        (Reply(bytes(2000)), "net.max_body_mb"),
        (Reply(bytes(2000), chunked=True), "net.max_body_mb"),
        (Reply(status=302, headers={"Location": "/"}), "more than 10 times"),
        (Reply(status=302, headers={"Location": "app://open"}), "not an http"),
    ],
)
def test_a_failure_names_its_cause(fetch, server, reply, cause):
    server.on("/", reply)
    patience = 0.1 if reply.delay else 30
    with pytest.raises(FetchError, match=cause):
        fetch(server.url("/"), net={"retries": 0, "timeout_seconds": patience, "max_body_mb": 0.001})


@pytest.mark.parametrize("encoding", PACKERS)
def test_compressed_bodies_are_unpacked_whole_and_within_the_limit(fetch, server, encoding):
    body, headers = str(list(range(500))).encode(), {"Content-Encoding": encoding}
    packed = PACKERS[encoding](body)
    server.on("/", Reply(packed[:-9], headers=headers), Reply(packed, headers=headers))
    server.on("/bomb", Reply(PACKERS[encoding](bytes(20_000_000)), headers=headers))
    assert fetch(server.url("/")).body == body
    with pytest.raises(RefusedError, match="larger than 1 MB"):
        fetch(server.url("/bomb"), net={"max_body_mb": 1})
    assert len(server.seen) == 3


def test_redirects_are_followed_and_listed(fetch, server):
    server.on("/a", Reply(status=301, headers={"Location": "b"}))
    server.on("/b", Reply(status=307, headers={"Location": "/é"}))
    server.on("/é", Reply(b"here"))
    response = fetch(server.url("/a"))
    assert (response.url, response.body) == (server.url("/%C3%A9"), b"here")
    assert response.redirects == (server.url("/a"), server.url("/b"))


def test_validators_make_a_request_conditional(fetch, server):
    validators = {"ETag": '"v1"', "Last-Modified": "Sun, 03 Jan 2027 12:00:00 GMT"}
    server.on("/", Reply(b"feed", headers=validators), Reply(status=304))
    assert fetch(server.url("/"), validators=fetch(server.url("/")).validators).raise_for_status().status == 304
    assert [server.seen[1].headers[name] for name in ("If-None-Match", "If-Modified-Since")] == [*validators.values()]


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "7"}, 7),
        (503, {"retry-after": "Sun, 03 Jan 2027 12:00:09 GMT"}, 9),
        (200, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2027-01-03T12:05:00.000000Z"}, 300),
        (200, {"RateLimit-Remaining": "0", "RateLimit-Reset": f"{NOW.timestamp() + 40:.0f}"}, 40),
        (200, {"x-ratelimit-remaining": "0.0", "x-ratelimit-reset": "55"}, 55),
        (429, {"X-RateLimit-Reset": "2027-01-03T11:00:30Z", "Date": "Sun, 03 Jan 2027 11:00:00 GMT"}, 30),
        (429, {"Retry-After": "-5"}, 0),
        (200, {"X-RateLimit-Remaining": "12", "X-RateLimit-Reset": "55"}, None),
        (429, {"Retry-After": "soon"}, None),
        (429, {"Retry-After": "nan"}, None),
        (429, {"Retry-After": "60", "Memento-Datetime": "Sun, 03 Jan 2021 12:00:00 GMT"}, None),
    ],
)
def test_each_services_rate_limit_headers_are_read(status, headers, seconds):
    assert asked_pause(status, CIMultiDict(headers), NOW) == seconds


def test_a_host_gets_one_request_at_a_time_and_its_pauses(with_client, server):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 0.2}
    server.on("/", Reply(delay=0.15), Reply(headers=spent), Reply(status=429, headers={"Retry-After": 0.25}), Reply())
    responses = with_client(lambda client: asyncio.gather(*(client.fetch(Request(server.url("/"))) for _ in range(3))))
    assert [response.status for response in responses] == [200] * 3
    assert all(gap >= least for gap, least in zip(gaps(server), [0.15, 0.2, 0.25], strict=True))


def test_a_spent_allowance_also_holds_back_the_next_client(fetch, server):
    server.on("/", Reply(headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 3600}))
    assert fetch(server.url("/")).status == 200
    with pytest.raises(ThrottledError):
        fetch(server.url("/"))
    assert len(server.seen) == 1


def test_a_long_throttle_fails_at_once_and_spares_other_hosts(with_client, server, other):
    server.on("/", Reply(status=429, headers={"Retry-After": 3600}))
    other.on("/", Reply(b"fine"))

    async def work(client):
        for _ in range(2):
            with pytest.raises(ThrottledError, match="throttled until 20") as caught:
                await client.fetch(Request(server.url("/")))
            assert caught.value.until > datetime.now(UTC) + timedelta(minutes=55)
        return await client.fetch(Request(other.url("/")))

    assert with_client(work).body == b"fine"
    assert len(server.seen) == 1


def test_a_download_appears_only_when_whole(with_client, server, tmp_path):
    body, target = bytes(range(256)) * 2000, tmp_path / "downloads/file"
    server.on("/", Reply(body, cut_after=9), Reply(status=404), Reply(body), Reply(body, cut_after=9), Reply(body))

    def download(**net):
        return with_client(lambda client: client.download(Request(server.url("/")), target), max_body_mb=0.1, **net)

    assert download().status == 404
    with pytest.raises(RefusedError, match=r"net.max_download_mb"):
        download(max_download_mb=0.1)
    assert not list(target.parent.iterdir())
    assert download().status == 200 and target.read_bytes() == body


def test_a_websocket_tells_a_close_from_a_cut_and_from_silence(with_client, server, lake):
    server.on("/", Messages([{"n": 1}, {"n": 2}]), Messages([], then="cut"), Messages([], then="wait"))
    request = Request(server.url("/", "ws"), source="stream")

    async def work(client):
        async with client.websocket(request) as socket:
            assert [await socket.receive(30), await socket.receive(30)] == [b'{"n": 1}', b'{"n": 2}']
            assert await socket.receive(30) is None
        for error, patience in ((FetchError, 30), (TimeoutError, 0.05)):
            async with client.websocket(request) as socket:
                with pytest.raises(error):
                    await socket.receive(patience)

    with_client(work)
    assert not records(lake, "resource")
    assert server.seen[0].headers["User-Agent"].startswith("Groundswell/")

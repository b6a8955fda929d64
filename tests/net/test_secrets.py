import gzip
import json
import traceback

import pytest

from groundswell.net import FetchError, RefusedError
from support.archives import everything_archived, records
from support.loopback import Reply

SECRET = "s3cr3t-t0ken-value"
WAYS = {
    "credentials": lambda url: {"url": url, "credentials": {"X-Pass": SECRET}},
    "authorization": lambda url: {"url": url, "headers": {"Authorization": f"Bearer {SECRET}"}},
    "cookie": lambda url: {"url": url, "headers": {"Cookie": f"id={SECRET}"}},
    "params": lambda url: {"url": url, "params": {"access_token": SECRET}},
    "query": lambda url: {"url": f"{url}?page=2&API_KEY={SECRET}"},
    "userinfo": lambda url: {"url": url.replace("//", f"//reader:{SECRET}@")},
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def told(seen):
    return seen.target + str(list(seen.headers.items()))


@each_way
def test_a_secret_is_sent_but_not_archived_even_if_repeated(fetch, server, lake, way):
    headers = {"Set-Cookie": "session=crumb", "Link": f"</?t={SECRET}>; rel=next", "Content-Encoding": "gzip"}
    server.on("/", Reply(gzip.compress(f"bad token {SECRET}".encode()), headers=headers))
    response = fetch(**way(server.url("/")))
    assert SECRET in told(server.seen[0]) or server.seen[0].headers["Authorization"].startswith("Basic ")
    assert [record.body() for record in records(lake, "response")] == [b"bad token REDACTED"]
    assert not any(word in everything_archived(lake).decode() for word in (SECRET, "crumb", "Basic"))
    assert SECRET not in repr(response)


@each_way
def test_a_secret_follows_a_redirect_only_within_its_origin(fetch, server, other, way):
    def onward(place):
        return lambda seen: Reply(
            status=302, headers={"Location": f"{place}?{seen.target.partition('?')[2]}", "Set-Cookie": "a=crumb"}
        )

    server.on("/", onward("/next"))
    server.on("/next", onward(other.url("/")))
    fetch(**way(server.url("/")))
    assert dict(server.seen[1].headers) == dict(server.seen[0].headers)
    assert not any(word in told(other.seen[0]) for word in (SECRET, "crumb", "Authorization"))


@each_way
def test_an_error_holds_no_secret(fetch, server, way, caplog):
    caplog.set_level("DEBUG", "aiohttp.client")
    server.on("/", Reply(b"whole", cut_after=1))
    with pytest.raises(FetchError) as caught:
        fetch(**way(server.url("/")))
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_signing_in_is_not_archived_nor_sent_elsewhere(fetch, server, other, lake):
    server.on("/token", Reply({"access_token": SECRET}))
    server.on("/moved", Reply(status=307, headers={"Location": other.url("/")}))
    assert json.loads(fetch(server.url("/token"), method="POST", data={"password": "p"}).body) == {
        "access_token": SECRET
    }
    with pytest.raises(RefusedError, match="another origin"):
        fetch(server.url("/moved"), method="POST", data={"password": "p"})
    assert not everything_archived(lake) and not other.seen
    fetch(server.url("/token"))
    assert records(lake, "response")[0].body() == b'{"access_token": "REDACTED"}'


def test_a_key_that_is_a_word_stays_in_the_body(fetch, server, lake):
    server.on("/", Reply(b"all about politics"))
    fetch(server.url("/?key=politics"))
    assert records(lake, "response")[0].body() == b"all about politics"


def test_only_the_scrubbed_body_is_archived(fetch, server, lake):
    server.on("/", Reply(gzip.compress(b"public hush"), headers={"Content-Encoding": "gzip"}))
    assert fetch(server.url("/"), scrub=lambda body: None).capture is None
    with pytest.raises(ValueError, match="invalid literal"):
        fetch(server.url("/"), scrub=int)
    response = fetch(server.url("/"), scrub=lambda body: body.split()[0], source="toots")
    assert response.body == b"public hush"
    assert response.capture.location.file.startswith("warc/api/stream=main/source=toots/")
    assert [record.body() for record in records(lake, "response")] == [b"public"]
    assert b"hush" not in everything_archived(lake)

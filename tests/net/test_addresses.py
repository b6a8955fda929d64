"""The rule is tested as a pure function. The only connections are to this test's own loopback servers."""

import socket
from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from groundswell.config.hosts import HostList, is_public
from groundswell.config.net import NetSettings
from groundswell.net import RefusedError, Request, StatusError
from groundswell.text.urls.web import web_url
from support.loopback import Messages, Reply

NOT_PUBLIC = """0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1
172.31.255.255 192.0.0.9 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1
::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:c0a8:101:: 2001::1 2001:db8::1 fc00::1 fe80::1
fe80::1%eth0 fec0::1 ff02::1 2600::5efe:10.0.0.1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "100.128.0.1", "172.32.0.1", "2606:2800:220:1::1"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


@given(st.ip_addresses(v=4))
def test_an_embedded_address_is_judged_as_itself(ip):
    forms = [f"::ffff:{ip}", f"64:ff9b::{ip}", str(IPv6Address(b"\x20\x02" + ip.packed + bytes(10)))]
    assert {is_public(form) for form in forms} == {is_public(str(ip))}


def test_the_list_matches_names_ports_and_networks():
    listed = HostList(["Wiki.Internal", "search.internal:80", "10.0.0.0/8", "[::1]:8080"])
    assert all(
        listed.has(*host) for host in [("wiki.internal", 1), ("search.internal", 80), ("10.2.3.4", 1), ("::1", 8080)]
    )
    assert not any(listed.has(*host) for host in [("a.wiki.internal", 1), ("search.internal", 22), ("11.0.0.1", 1)])


@pytest.mark.parametrize("rule", ["http://wiki.internal", "*.internal", "10.0.0.1/8", "two words"])
def test_a_malformed_rule_is_explained(rule):
    with pytest.raises(ValidationError, match="write a host name"):
        NetSettings(allow_hosts=[rule])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
@pytest.mark.parametrize("kind", ["api", "page"])
def test_loopback_is_refused_however_it_is_spelled(fetch, server, host, kind):
    with pytest.raises(RefusedError, match=r"not public.*net.allow_hosts"):
        fetch(f"http://{host}:{server.port}/", net={"allow_hosts": []}, kind=kind)
    assert not server.seen


def test_a_name_under_localhost_is_loopback_without_dns_and_must_be_listed(fetch, server, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"{host} was looked up"))
    server.on("/", Reply())
    listed = {"allow_hosts": [f"news.localhost:{server.port}", "127.0.0.1"]}
    with pytest.raises(RefusedError, match="not public"):
        fetch(f"http://other.localhost:{server.port}/", net=listed)
    assert not server.seen
    assert fetch(f"http://news.localhost:{server.port}/", net=listed).status == 200


def test_a_redirect_is_checked_again(fetch, server, other):
    server.on("/", Reply(status=302, headers={"Location": other.url("/")}))
    with pytest.raises(RefusedError, match="not public"):
        fetch(server.url("/"), net={"allow_hosts": [f"127.0.0.1:{server.port}"]})
    assert not other.seen


def test_downloads_and_websockets_are_guarded(with_client, server, other, tmp_path):
    async def listen(client):
        async with client.websocket(Request(server.url("/", "ws"))):
            pass

    for work in (listen, lambda client: client.download(Request(server.url("/")), tmp_path / "file")):
        with pytest.raises(RefusedError, match="not public"):
            with_client(work, allow_hosts=[])
    assert not server.seen

    server.on("/", Reply(status=302, headers={"Location": other.url("/")}))
    other.on("/", Messages([]))
    with pytest.raises(StatusError, match="302"):
        with_client(listen)
    assert not other.seen


@pytest.mark.parametrize("link", ["file:///tmp/a", "mailto:a@news.example", "news.example/a", "http://", ""])
def test_only_web_urls_are_fetched(fetch, link):
    with pytest.raises(RefusedError, match="not an http or https URL"):
        fetch(link)


@given(st.text())
def test_reading_a_link_twice_equals_reading_it_once(rest):
    url = web_url(f"https://news.example/{rest}")
    assert url.isascii() and web_url(url) == url

import asyncio
import time

import pytest

from groundswell.net import Request, RobotsError
from groundswell.net.robots import PARSED_BYTES, Robots
from support.loopback import Reply
from support.robots_cases import robots_cases

FORBIDDING = Reply("User-agent: *\nDisallow: /private")


def test_the_standard_cases_of_googles_suite(shared):
    cases = [case for path in (shared / "samples/robots").glob("*.textproto") for case in robots_cases(path)]
    wrong = [
        case
        for case in cases
        if case.is_standard and Robots(case.robots, case.agent).allows(case.url) != case.is_allowed
    ]
    # The suite predates the RFC, whose section 2.2.2 makes both spellings of these paths equal.
    assert sorted(case.url.rpartition("/")[2] for case in wrong) == ["baz", "ツ", "ツ"]
    assert len(cases) == 146


@pytest.mark.parametrize(
    ("content", "is_allowed"),
    [
        (b"User-agent: Ground\nDisallow: /", True),
        (b"User-agent: groundswell/0.1\nDisallow: /", False),
        (b"User-agent: Groundswell\nDisallow:\nUser-agent: *\nDisallow: /", True),
        (b"User-agent: Groundswell\nUnknown: x\nUser-agent: other\nDisallow: /", False),
        (b"User-agent: *\nAllow: /a/index.html\nDisallow: /", False),
        (b"User-agent: *\n#" + b"x" * 500 * 1023 + b"\nDisallow: /a", False),
        (b"User-agent: *\n#".ljust(PARSED_BYTES - 12) + b"\nDisallow: /private", True),
    ],
    ids=range(7),
)
def test_groups_and_limits_follow_the_rfc(content, is_allowed):
    assert Robots(content).allows("http://news.example/a/") == is_allowed


def test_a_delay_is_for_the_agents_just_above_it():
    content = b"User-agent: *\nCrawl-delay: 2\nUser-agent: other\nCrawl-delay: 600"
    assert (Robots(content).crawl_delay, Robots(content, "other").crawl_delay) == (2, 600)


def test_robots_is_read_once_and_its_delay_kept(with_client, server):
    server.on("/robots.txt", Reply("User-agent: *\nCrawl-delay: 0.2"))
    began = time.monotonic()
    with_client(lambda client: asyncio.gather(*(client.fetch(Request(server.url("/"), kind="page")) for _ in range(3))))
    assert [seen.path for seen in server.seen] == ["/robots.txt", "/", "/", "/"]
    assert server.seen[-1].at - began >= 0.6


def test_every_hop_is_checked_but_an_api_is_exempt(fetch, server, other):
    server.on("/", Reply(status=302, headers={"Location": other.url("/private")}))
    other.on("/robots.txt", FORBIDDING)
    with pytest.raises(RobotsError, match="forbids it"):
        fetch(server.url("/"), kind="page")
    assert not other.requests_to("/private")
    assert fetch(server.url("/")).url == other.url("/private")


def test_robots_may_be_on_another_host(fetch, server, other):
    server.on("/robots.txt", Reply(status=301, headers={"Location": other.url("/rules")}))
    other.on("/rules", FORBIDDING)
    with pytest.raises(RobotsError, match="forbids it"):
        fetch(server.url("/private"), kind="page")


@pytest.mark.parametrize("status", [401, 403, 404])
def test_unavailable_robots_allows_everything(fetch, server, status):
    server.on("/robots.txt", Reply("User-agent: *\nDisallow: /", status))
    server.on("/", Reply(b"page"))
    assert fetch(server.url("/"), kind="page").body == b"page"


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=429), Reply(b"User-agent", cut_after=2)])
def test_unreachable_robots_forbids_everything(fetch, server, reply):
    server.on("/robots.txt", reply)
    with pytest.raises(RobotsError, match="cannot be read"):
        fetch(server.url("/"), kind="page")
    assert not server.requests_to("/")

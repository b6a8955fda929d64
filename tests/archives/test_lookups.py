import json
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from groundswell.config import load_settings
from groundswell.curation.archives.lookups import look_up
from groundswell.curation.archives.timemaps import links_in
from groundswell.errors import SettingsError
from groundswell.lake.delta import StoreTable
from groundswell.stages.collections.state import collections_file
from support.archives import gzipped
from support.crawls import record, redirect
from support.exporting import POST, START, page
from support.loopback import Loopback, Reply
from support.ports import free_port

TOOLS = Path(__file__).parents[2] / ".venv-tools/bin"
A, B, C, D = map(page, "abcd")
NOW, DAY = datetime.now(UTC), timedelta(days=1)
TEXT, LINKS = {"Content-Type": "text/plain"}, {"Content-Type": "application/link-format"}
NOTHING = Reply("", headers=TEXT)
HELD = {
    "saved": "archived",
    "saved-then-broken": "archived",
    "revisited": "archived",
    "upgraded": "archived",
    "too-early": "not_archived",
    "error": "not_archived",
    "throttled": "not_archived",
    "never": "not_archived",
}


@pytest.fixture(scope="module")
def pywb(tmp_path_factory):
    if not (TOOLS / "wayback").exists():
        pytest.skip("needs tests/requirements-tools.txt in .venv-tools")
    home, same = tmp_path_factory.mktemp("pywb"), "WARC-Payload-Digest: sha1:SAME"
    refers = f"{same}\nWARC-Refers-To-Target-URI: {page('revisited')}\nWARC-Refers-To-Date: 2019-12-31T00:00:00Z"
    records = [
        record(page("saved"), at=START + DAY),
        record(page("saved-then-broken"), at=START + DAY),
        record(page("saved-then-broken"), 500, "Oops", at=START + 2 * DAY),
        record(page("revisited"), at=START - DAY, fields=same),
        record(page("revisited"), at=START + DAY, kind="revisit", fields=refers),
        redirect("http://upgraded.example/story", page("upgraded"), at=START + DAY),
        record(page("upgraded"), at=START + DAY + timedelta(seconds=1)),
        record(page("too-early"), at=START - DAY),
        record(page("error"), 404, "No", at=START + DAY),
        record(page("throttled"), 429, "Slow down", "Retry-After: 9999", at=START + DAY),
        redirect(page("moved"), page("saved"), at=START + DAY),
        redirect(page("astray"), page("nowhere"), at=START + DAY),
    ]
    (home / "crawl.warc.gz").write_bytes(gzipped(records))
    port = free_port()
    script = (
        "from pywb.apps.cli import wayback\n"
        "from pywb.manager.manager import main\n"
        "main(['init', 'own']); main(['add', 'own', 'crawl.warc.gz'])\n"
        f"wayback(['-b', '127.0.0.1', '-p', '{port}'])"
    )
    with (
        (home / "log").open("w") as log,
        subprocess.Popen([TOOLS / "python", "-c", script], cwd=home, stdout=log, stderr=log) as server,
    ):
        try:
            while not _listens(port):
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/own"
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def found(archive):
    return {url: row["state"] for url, row in archive.rows("archive_lookups").items()}


def cdx_row(url, status=200, timestamp="20200102000000"):
    return f"example)/ {timestamp} {url} text/html {status} DIGEST 1\n"


@pytest.mark.parametrize(
    ("setting", "path", "redirects"),
    [
        ("cdx", "/cdx", {"moved": "unknown", "astray": "unknown"}),
        ("timemaps", "/timemap/link/", {"moved": "archived", "astray": "not_archived"}),
    ],
)
def test_against_pywb(archive, pywb, setting, path, redirects):
    expected = {page(name): state for name, state in (HELD | redirects).items()}
    expected[page("saved") + "?_=123"] = "not_archived"
    archive.rank(*expected)
    assert look_up(archive.changed(**{setting: [pywb + path]})).errors == {}
    assert found(archive) == expected
    assert archive.rows("archive_lookups")[page("saved-then-broken")]["captured_at"] == START + DAY


def test_a_mistyped_pywb_address_is_pointed_out(archive, pywb):
    archive.rank(page("saved"))
    assert "check the address" in look_up(archive.changed(cdx=[f"{pywb}-mistyped/cdx"])).describe()
    assert look_up(archive.changed(timemaps=[f"{pywb}/timemaps/"])).states == {"unknown": 1}


def test_a_timemap_is_not_split_at_its_commas(shared):
    header = json.loads((shared / "samples/wayback/memento_of_a_429.json").read_text())["headers"]["link"]
    links = links_in(f'{header},\n<http://a.example/x,y>;rel=memento;datetime="never"')
    assert [link.at and link.at.year for link in links if "memento" in link.relations] == [
        2012,
        2014,
        2015,
        2015,
        2023,
        None,
    ]
    assert links[-1].url == "http://a.example/x,y"


def test_an_address_is_whole():
    with pytest.raises(SettingsError, match="whole address"):
        load_settings(overrides={"archives.cdx": "archive.example"})


@pytest.mark.usefixtures("ungated")
class TestScriptedArchives:
    def test_the_wayback_machines_pages_are_followed_and_a_blocked_site_is_unknown(self, archive, site, shared):
        pages = json.loads((shared / "samples/wayback/cdx_pages.json").read_text())
        blocked = json.loads((shared / "samples/wayback/cdx_blocked.json").read_text())
        site.on("/cdx", *(Reply(each["body"], each["status"], TEXT) for each in (*pages, blocked)))
        others = [f"https://blocked.example/{n}" for n in range(4)]
        archive.rank("http://cnn.com/", *others)
        file, start = collections_file(archive.lake), datetime(2001, 5, 4, 9, 23, tzinfo=UTC)
        pl.read_parquet(file).with_columns(start=start).write_parquet(file)
        look_up(archive.changed(cdx=[site.url("/cdx")]))
        assert found(archive) == {"http://cnn.com/": "archived"} | dict.fromkeys(others, "unknown")
        assert (len(site.seen), site.seen[0].query["from"]) == (7, "20010504092300")
        assert site.seen[2].target.endswith(pages[2]["url"].rpartition("&")[2])

    def test_an_error_is_never_not_archived(self, archive, site):
        errors = [
            Reply(status=500),
            Reply("<html>Down for maintenance</html>"),
            Reply(""),
            Reply("No", 404),
            Reply({"error": 1}),
        ]
        errors += [Reply(cdx_row(A) * 9, cut_after=9)]
        urls = [page(f"n{n}") for n in range(2 * len(errors))]
        archive.rank(*urls)
        for setting in ("cdx", "timemaps"):
            site.on("*", *(reply for error in errors for reply in (error, NOTHING)))
            StoreTable(archive.lake, "archive_lookups").delete(pl.DataFrame({"url": urls}))
            look_up(archive.changed(**{setting: [site.url("/archive")]}))
            assert [found(archive)[url] for url in urls] == ["unknown", "not_archived"] * len(errors)

    def test_an_aggregator_that_counts_no_mementos_has_answered(self, archive, site):
        archive.rank(A)
        site.on("*", Reply("404 page not found", 404, TEXT | {"X-Memento-Count": "0"}))
        look_up(archive.changed(timemaps=[site.url("/timemap/link/")]))
        assert found(archive) == {A: "not_archived"}

    def test_an_archive_that_is_down_or_throttles_is_left_alone_and_another_may_answer(self, archive, site):
        urls = [page(f"n{n}") for n in range(6)]
        archive.rank(*urls)
        site.on("/down", Reply(status=503))
        site.on("/up", lambda seen: Reply(cdx_row(urls[5]), headers=TEXT))
        with Loopback() as busy:
            busy.on("*", Reply(status=429))
            archive.overrides["net.max_wait"] = "1s"
            told = look_up(
                archive.changed(cdx=[site.url("/down"), busy.url("/cdx"), site.url("/up")], delay_seconds=0.03)
            )
        assert (len(site.requests_to("/down")), len(busy.seen)) == (3, 1)
        assert found(archive) == dict.fromkeys(urls[:5], "unknown") | {urls[5]: "archived"}
        assert "throttled until" in told.describe()
        assert site.seen[-1].at - site.seen[0].at > 0.02 * (len(site.seen) - 1)

    def test_answers_are_kept_and_the_absent_are_asked_for_ever_more_rarely(self, archive, site):
        site.on("/cdx", Reply(cdx_row(A), headers=TEXT))
        archive.rank(A, B, C, POST).decide("block", C)
        assert "no archive is configured" in look_up(archive.settings).describe()
        assert look_up(archive.changed(cdx=[site.url("/cdx")], time_limit="0s")).n_left == 2
        settings = archive.changed(cdx=[site.url("/cdx")])
        assert [look_up(settings, now=NOW + day * DAY).states.total() for day in (0, 0, 1, 2, 3, 6, 7)] == [
            2,
            0,
            1,
            0,
            1,
            0,
            1,
        ]
        assert {seen.query["url"] for seen in site.seen} == {A, B}
        check = {"url": A, "domain": "a.example", "state": "alive", "wait_days": 1, "n_checks": 1, "n_changes": 1}
        times = dict.fromkeys(["changed_at", "checked_at", "watched_since"], NOW)
        StoreTable(archive.lake, "seed_checks").upsert([check | times | {"n_unanswered": 0}])
        site.on("/cdx", Reply(status=503))
        assert look_up(settings, now=NOW + 8 * DAY).states == {"archived": 1}

    def test_timemaps_lead_on_to_others_and_never_off_the_configured_archive(self, archive, site):
        when = "Thu, 02 Jan 2020 00:00:00 GMT"

        def memento(url):
            return Reply(f'<{url}>; rel="last memento"; datetime="{when}"', headers=LINKS)

        with Loopback() as stranger:
            site.on(f"/map/{A}", Reply('</more>; rel="timemap"', headers=LINKS))
            site.on("/more", memento("/good"))
            site.on("/good", Reply("The page", headers={"Memento-Datetime": when}))
            site.on(f"/map/{B}", memento(stranger.url("/copy")))
            site.on(f"/map/{C}", memento("/away"))
            site.on("/away", Reply(status=302, headers={"Location": stranger.url("/live")}))
            site.on(f"/map/{D}", memento("/lost"))
            look_up(archive.rank(A, B, C, D).changed(timemaps=[site.url("/map")]))
        assert (found(archive), stranger.seen) == ({A: "archived"} | dict.fromkeys([B, C, D], "unknown"), [])

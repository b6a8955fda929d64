"""The `forget` command, pages and exported nights, and kills."""

import asyncio
import json
import shutil
from itertools import count

import pytest

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.errors import GateError, InputError, LakeError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.gates import gate
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.net import Client
from groundswell.ops.maintenance import ChangeLog, forget, maintain
from groundswell.ops.maintenance.delta_files import History
from groundswell.pages.fetching import fetch_pages
from support.collecting import quick_gates  # noqa: F401
from support.crawls import Crawled, record, redirect
from support.disk import checked_records, holding
from support.exporting import Archive, listed, page
from support.loopback import Loopback, Reply, quick_net
from support.posts import frame, post

CSV = """id,created_at,source,author,text
1,2020-01-06T10:00,twitter,ZqAuthor,zqsecret one
2,2020-01-06T11:00,twitter,bob,fine
3,2020-01-06T12:00,reddit,zqauthor,a namesake
4,zqsecret is no date,twitter,ZqAuthor,broken
"""
NOTHING = {"zqauthor": set(), "zqsecret": set()}


def ids(stream="main"):
    lake = Lake.open(load_settings(overrides={"stream": stream}))
    return read_table(lake, "posts")["id"].to_list()


@pytest.fixture
def ingest(tmp_path):
    (tmp_path / "posts.csv").write_text(CSV)
    return lambda *options: main(["ingest", "posts.csv", *options])


def test_an_author_is_forgotten_in_every_stream_until_lifted(ingest, capsys, settings):
    ingest()
    ingest("--stream", "other")
    assert main(["forget", "@ZQAUTHOR", "--source", "Twitter"]) == 0
    assert holding(settings.lake.path, "zqsecret") == {"zqsecret": set()}
    ingest()
    ingest("--stream", "new")
    assert ids() == ids("other") == ids("new") == ["2", "3"]

    assert main(["forget", "https://x.com/zqauthor"]) == 0
    assert holding(settings.lake.path, *NOTHING) == NOTHING
    capsys.readouterr()
    main(["forget", "--list", "--format", "jsonl"])
    main(["forget", "--list", "zqauthor", "bob", "--source", "reddit", "--format", "jsonl"])
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(row["source"], row.get("author")) for row in rows] == [("twitter", None), ("*", None), ("*", "zqauthor")]

    assert main(["forget", "--lift", "zqauthor", "--source", "twitter"]) == 0
    assert main(["forget", "--lift", "zqauthor", "--dry-run"]) == 0
    ingest()
    assert ids() == ["2"]
    assert main(["forget", "--lift", "zqauthor"]) == 0
    ingest()
    assert ids() == ["1", "2", "3"]


@pytest.mark.parametrize("words", [[], ["@"], ["bob", "--stream", "main"], ["--lift", "bob"], ["bob", "--source", " "]])
def test_a_request_that_makes_no_sense_changes_nothing(ingest, words):
    ingest()
    assert main(["forget", *words]) == 1
    assert ids() == ["1", "2", "3"]


def test_a_post_that_was_deleted_stays_out_after_a_lift(lake, settings):
    posts = frame([post("at://did:plc:zqauthor/app.bsky.feed.post/1", text="x", source="bluesky")])
    store = PostStore(lake)
    store.delete(posts)
    forget(settings, "did:plc:zqauthor")
    assert holding(lake.root, *NOTHING) == NOTHING
    assert main(["forget", "--lift", "did:plc:zqauthor"]) == 0
    assert store.upsert(posts).suppressed == 1


def test_a_gate_report_loses_its_quotes_and_keeps_its_findings(lake, settings):
    with pytest.raises(GateError) as failure:
        gate(lake, "posts", frame([post("zqsecret", text="x", replies=-1)]))
    forget(settings, "zqauthor")
    assert holding(lake.root, *NOTHING) == NOTHING
    assert "replies" in json.loads(failure.value.report.read_text())["findings"][0]


def test_their_own_pages_leave_the_archive_and_the_exported_nights(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    archive = Archive(tmp_path)
    lake = archive.lake

    async def fetch(urls):
        async with Client(quick_net(), lake) as client:
            await fetch_pages(client, urls, lake)

    with Loopback() as server:
        urls = [server.url(path) for path in ("/@zqauthor/12", "/news", "/@zqauthor")]
        for path, text in (("/@zqauthor/12", "zqsecret"), ("/news", "A story"), ("/@zqauthor", "zqsecret")):
            server.on(path, Reply(f"<html><title>{text}</title><p>{text}</p></html>"))
        asyncio.run(fetch(urls))
    archive.rank(urls[0], page("a")).decide("accept", urls[0])
    nights = [archive.export(1), archive.export(2)]
    kept = nights[1].resolve()
    archive.export(2)
    assert listed(nights[0]) == [urls[0], page("a")]
    records = checked_records(lake.root)

    change_log = forget(archive.settings, urls[2])
    assert f"The night of 2020-01-01 listed {urls[0]}. Tell whoever collected it." in change_log.remarks
    assert holding(lake.root, *NOTHING) == NOTHING
    assert [listed(night) for night in (*nights, kept)] == [[page("a")]] * 3
    assert checked_records(lake.root) == records
    assert StoreTable(lake, "pages").scan().collect()["url"].to_list() == [urls[1]]


def test_a_log_that_cannot_be_shortened_does_not_stop_the_erasing(ingest, settings, monkeypatch):
    def busy(_):
        raise LakeError("busy")

    ingest()
    monkeypatch.setattr(History, "checkpoint", busy)
    assert forget(settings, "zqauthor").errors == ["Removing replaced files: busy"]


class Killed(BaseException):
    pass


def test_maintain_finishes_a_forget_that_was_killed_at_any_step(ingest, settings, tmp_path, monkeypatch):
    ingest()
    PostStore(Lake.open(settings)).upsert(frame([post(5, 11, text="zqsecret", author="zqauthor")]))
    shutil.copytree(settings.lake.path, tmp_path / "start")
    record = ChangeLog.record
    for last in count():
        steps = count()

        def dying(self, lake, action, path, n=1, n_bytes=None, last=last, steps=steps):
            if n and next(steps) == last:
                raise Killed
            return record(self, lake, action, path, n, n_bytes)

        shutil.rmtree(settings.lake.path)
        shutil.copytree(tmp_path / "start", settings.lake.path)
        with monkeypatch.context() as patch:
            patch.setattr(ChangeLog, "record", dying)
            try:
                forget(settings, "zqauthor")
                break
            except Killed:
                assert "2" in ids()
        assert not maintain(settings, at_once=True).errors
        assert (ids(), holding(settings.lake.path, *NOTHING)) == (["2"], NOTHING)
    assert last > 4


def test_their_page_leaves_an_archives_remembered_crawl_and_cannot_be_pinned_again(tmp_path):
    theirs, archive = "https://social.example/@zqhandle", Crawled(tmp_path).rank(page("a"), page("b"))
    archive.export()
    archive.report(record(page("a")), redirect(page("b"), theirs), record(theirs))
    cache = archive.lake.folder("cache", "captured")
    assert holding(cache, "zqhandle")["zqhandle"]
    forget(archive.settings, [theirs])
    assert holding(archive.lake.root, "zqhandle") == {"zqhandle": set()}
    assert holding(cache, page("a"))[page("a")]
    with pytest.raises(InputError, match="forget --lift"):
        archive.decide("pin", theirs)

import json
import zipfile
from pathlib import Path

import polars as pl
import pytest

from groundswell.app.cli.main import main
from support.archives import PROSE, article, gzipped, response_record
from support.loopback import Loopback, Reply

URLS = ["https://a.example/1", "https://a.example/1", "https://b.example/2"]
DATED = '<meta property="article:published_time" content="2027-01-01T03:04:05Z">'


@pytest.fixture
def profile(capsys):
    def run(*arguments):
        assert main(["profile", *arguments, "--format", "jsonl"]) == 0
        out, err = capsys.readouterr()
        return json.loads(out) | {"stderr": err}

    return run


def test_a_bare_list_keeps_its_repeats_and_leaves_content_unknown(profile):
    Path("links.txt").write_text("\n".join([*URLS, "not a link"]))
    row = profile("links.txt")
    assert (row["n_links"], row["url_diversity"], row["social_share"]) == (3, 0.5, 0)
    assert [row[name] for name in ("content_diversity", "archived_share", "posted_share")] == [None] * 3
    assert "line 4" in row["stderr"]
    assert "--fetch" in row["stderr"]
    assert not Path("lake").exists()


def test_a_column_of_text_is_the_pages_if_long_or_mapped(profile):
    pl.DataFrame({"URL": URLS, "Text": PROSE * 3}).write_csv("long.csv", separator=";")
    pl.DataFrame({"url": URLS, "text": PROSE, "likes": 1}).write_csv("short.csv")
    assert profile("long.csv")["content_diversity"] == 0
    assert (profile("short.csv")["n_pages"], profile("short.csv")["posted_share"]) == (0, 1)
    assert profile("short.csv", "--map", "page_text=text")["n_pages"] == 3


def test_a_sheet_s_published_column_dates_its_pages_and_blank_likes_say_nothing(profile):
    Path("sheet.csv").write_text("Seed URL;Published;Likes\nhttp://a.example/;13.05.2017;3\nhttp://b.example/;;\n")
    row = profile("sheet.csv")
    assert (row["n_dated"], row["median_age_days"], row["posted_share"]) == (1, None, None)


def test_fetch_learns_where_short_links_lead(profile, monkeypatch):
    monkeypatch.setattr("groundswell.curation.profiling.fetching.IS_SHORTENED", pl.col("url").str.contains("/short"))
    with Loopback() as server:
        server.on("/a", Reply(article()))
        server.on("/short", Reply(status=301, headers={"Location": "/a"}))
        Path("links.txt").write_text(f"{server.url('/a')}\n{server.url('/short')}")
        row = profile("links.txt", "--fetch", "--set=net.allow_hosts=127.0.0.1", "--set=net.page_delay_seconds=0")
    assert row["url_diversity"] == 0


def test_an_archive_is_its_pages_that_answered_each_once(profile):
    records = [response_record(url, article(head=DATED)) for url in URLS]
    records += [response_record("https://a.example/gone", article(), status=404)]
    records += [response_record("https://a.example/logo", b"GIF89a", "Content-Type: image/gif")]
    Path("crawl.warc.gz").write_bytes(gzipped(records))
    with zipfile.ZipFile("crawl.wacz", "w") as package:
        package.write("crawl.warc.gz", "archive/data.warc.gz")
    for name in ("crawl.warc.gz", "crawl.wacz"):
        row = profile(name)
        assert [row[each] for each in ("n_links", "n_pages", "content_diversity", "median_age_days")] == [2, 2, 0, 1]


def test_fetch_reads_pages_and_asks_the_configured_archive(profile):
    def index(seen):
        url = seen.query["url"]
        return Reply(f"key 20200101000000 {url} text/html 200 ABC 9\n".encode() if url.endswith("/a") else b"")

    with Loopback() as server:
        server.on("/a", Reply(article()))
        server.on("/b", Reply(article(text=f"{PROSE} Then the sun came out.")))
        server.on("/cdx", index)
        Path("links.txt").write_text("\n".join(server.url(path) for path in ("/a", "/b", "/b", "/gone")))
        assert profile("links.txt")["n_pages"] == 0
        assert not server.seen
        given = ["net.allow_hosts=127.0.0.1", "net.page_delay_seconds=0", "archives.delay_seconds=0"]
        given.append(f"archives.cdx={server.url('/cdx')}")
        row = profile("links.txt", "--fetch", *(f"--set={each}" for each in given))
    assert (row["n_links"], row["n_pages"], row["archived_share"]) == (4, 3, 0.25)
    assert 0 < row["content_diversity"] < 0.2
    assert "Could not read 1 of 3 pages" in row["stderr"]
    assert not Path("lake").exists()


def test_the_table_puts_collections_side_by_side_with_their_distance(capsys):
    Path("one.txt").write_text("\n".join(URLS))
    Path("two.txt").write_text("https://x.com/a\nhttps://x.com/b")
    assert main(["profile", "one.txt", "two.txt"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Social media 0% 100%", "Archived unknown unknown", "Host 1 a.example (2) x.com (2)"} <= set(lines)
    assert lines[-1] == "one.txt two.txt 0.6614 4"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No collection has seeds"),
        (["nothing"], "no file or collection 'nothing'"),
        (["empty.txt"], "no usable link"),
        (["one.txt", "--show", "distances"], "needs two"),
        (["one.txt", "--show", "classes"], "Only the lake's"),
    ],
)
def test_what_cannot_be_described_is_an_error(arguments, message, capsys):
    Path("empty.txt").touch()
    Path("one.txt").write_text(URLS[0])
    assert main(["profile", *arguments]) == 1
    assert message in capsys.readouterr().err

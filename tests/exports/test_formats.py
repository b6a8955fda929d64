import asyncio
import io
import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import polars as pl
import pytest
import yaml
from python_calamine import CalamineWorkbook

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.curation import exports
from groundswell.curation.exports import export
from groundswell.curation.exports.wacz import surt
from groundswell.errors import SettingsError
from groundswell.lake.streams import Stream
from groundswell.net import Client
from groundswell.pages import fetch_pages
from groundswell.warc.reader import read_archive
from support.archives import article
from support.collecting import (
    Collecting,
    quick_gates,  # noqa: F401
)
from support.exporting import POST, Archive, contents, listed, night, page, rows_of
from support.loopback import Loopback, Reply, quick_net

TOOLS = Path(__file__).parents[2] / ".venv-tools/bin"
needs_tools = pytest.mark.skipif(
    not (TOOLS / "wacz").exists(), reason="needs tests/requirements-tools.txt in .venv-tools"
)
A, B = map(page, "ab")
TITLES = ['=HYPERLINK("x")', "+1 <b> & co", "\t-2+3", "yes: no # наводнение\x00\ufffe"]


def tool(program, *arguments):
    finished = subprocess.run([TOOLS / program, *arguments], capture_output=True, text=True, timeout=200)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


@pytest.fixture
def awkward(archive):
    seeds = [{"url": f"https://news.example/s?q=a%252Fb&n={n}", "title": title} for n, title in enumerate(TITLES)]
    return archive.rank(*seeds, "https://news.example/" + "x" * 300, collection="2020.flood")


@pytest.fixture
def site():
    with Loopback() as server:
        server.on("/robots.txt", Reply(status=404))
        server.on("/short", Reply(status=301, headers={"Location": "/@janedoe/1"}))
        server.on("*", Reply(article()))
        yield server


def cells(workbook):
    return CalamineWorkbook.from_path(workbook).get_sheet_by_index(0, load_merged_cells=False).to_python()


def fetch(lake, urls):
    async def run():
        async with Client(quick_net(), lake) as client:
            await fetch_pages(client, urls, lake)

    asyncio.run(run())


def test_every_format_has_the_same_urls_and_page_scope(awkward):
    folder = awkward.export() / "collections/2020.flood"
    urls = listed(folder)
    assert urls[0] == "https://news.example/s?q=a%252Fb&n=0"
    assert (folder / "seeds.txt").read_bytes() == "".join(f"{url}\n" for url in urls).encode("ascii")
    assert yaml.safe_load((folder / "browsertrix.yaml").read_bytes()) == {
        "collection": "main-2020-01-01-2020-flood",
        "scopeType": "page",
        "seeds": [{"url": url} for url in urls],
    }
    brozzler = yaml.safe_load((folder / "brozzler.yaml").read_bytes())
    assert (brozzler["scope"], [seed["url"] for seed in brozzler["seeds"]]) == ({"max_hops": 0}, urls)
    assert (folder / "heritrix.seeds").read_text().split() == urls
    for name in ("heritrix.schedule", "heritrix.force"):
        assert (folder / name).read_text().splitlines() == [f"F+ {url}" for url in urls]
    assert [row["url"] for row in rows_of(folder / "seeds.csv")] == urls
    assert [json.loads(line)["url"] for line in (folder / "seeds.jsonl").read_bytes().splitlines()] == urls
    assert (folder / "nomination.csv").read_bytes().startswith(b"url,")
    assert [row["url"] for row in rows_of(folder / "nomination.csv")] == urls[:-1]
    sheet = cells(folder / "archive-it.ods")
    assert [row[0] for row in sheet] == ["URL", *urls]
    wider = awkward.export(scope="prefix")
    (rule,) = yaml.safe_load((wider / "browsertrix.yaml").read_bytes())["seeds"][0]["include"]
    tried = (urls[0], f"{urls[0]}&page=2".replace("https", "http"), urls[1], "https://news.example/")
    assert [bool(re.search(rule, url)) for url in tried] == [True, True, False, False]
    assert "max_hops" not in (wider / "brozzler.yaml").read_text()


def test_formulas_stay_text(awkward):
    folder = awkward.export()
    for name in ("seeds.csv", "nomination.csv"):
        assert [row["title"] for row in rows_of(folder / name)][:3] == [f"'{title.strip()}" for title in TITLES[:3]]
    sheet = cells(folder / "archive-it.ods")
    assert [row[1] for row in sheet[:3]] == ["Title", *TITLES[:2]]
    assert b"formula" not in zipfile.ZipFile(folder / "archive-it.ods").read("content.xml")


def test_unt_gets_no_long_attribute_and_browsertrix_keeps_a_route(archive):
    seeds = [{"url": A, "title": "=" + "é" * 400, "reasons": ["x" * 200] * 2}, {"url": f"{B}#!/2", "title": "y" * 304}]
    folder = archive.rank(*seeds).export()
    first, second = rows_of(folder / "nomination.csv")
    assert [len(first["title"]), len(first["reasons"]), second["title"]] == [305, 304, "y" * 304]
    job = yaml.safe_load((folder / "browsertrix.yaml").read_bytes())
    assert job["seeds"][1] == {"url": f"{B}#!/2", "scopeType": "page-spa", "depth": 0}


def test_the_format_in_the_manual_is_installed_by_its_entry_point(archive, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/adding-a-format.md").read_text()
    faulty = "\nCLASH = ExportFormat(lambda _: {'../seeds.txt': b''})"
    (tmp_path / "my_formats.py").write_text(re.search("```python\n(.*?)```", manual, re.DOTALL)[1] + faulty)
    (about := tmp_path / "my_formats-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: my-formats\nVersion: 1\n")
    entries = "[groundswell.export_formats]\nlinks = my_formats:LINKS\nclash = my_formats:CLASH"
    (about / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    folder = archive.rank(A, B, POST).export(formats=["links"])
    for part in (".", "delta", "collections/flood"):
        assert (folder / part / "links.tsv").read_text() == f"{A}\tflood\n{B}\tflood\n"
    assert "links.tsv" in (folder / "manifest.json").read_text()
    before = contents(folder)
    for name, message in {"clash": "plain name", "linsk": "Did you mean 'links'"}.items():
        with pytest.raises(SettingsError, match=message):
            archive.export(formats=[name])
    assert contents(folder) == before


def test_an_empty_list_has_no_crawler_job(archive):
    assert listed(archive.export(1)) == []
    archive.rank(A).export(2)
    assert sorted(contents(archive.export(3) / "delta")) == ["seeds.csv", "seeds.jsonl", "seeds.txt"]


def test_no_file_names_a_private_author_or_a_blocked_page(archive):
    carried = {
        "url": A,
        "title": "Flood, via @janedoe@social.example, u/janedoe and https://x.com/janedoe",
        "posted_url": f"{A}?utm_source=janedoe",
        "post_ids": ["at://janedoe.example/app.bsky.feed.post/1"],
        "duplicate_of": POST,
    }
    accepted = {"url": "https://twitter.com/i/web/status/7", "title": "janedoe on X: the river"}
    archive.rank(POST, carried, accepted, "https://x.com/janedoe", page("janedoe-unmasked"))
    archive.decide("accept", "https://x.com/janedoe/status/7", note="janedoe agreed")
    archive.decide("reject", "https://x.com/janedoe")
    archive.decide("block", "janedoe-unmasked.example")
    folder = archive.export()
    assert listed(folder) == [A, accepted["url"]]
    for name, content in contents(folder).items():
        if name.endswith(".parquet"):
            content = pl.read_parquet(content).write_json().encode() + content
        elif name.endswith(".ods"):
            content = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
        assert b"janedoe" not in content, name


@needs_tools
def test_brozzler_accepts_every_job(awkward):
    jobs = [*awkward.export(1).rglob("brozzler.yaml"), awkward.export(2, scope="prefix") / "brozzler.yaml"]
    script = (
        "import sys, yaml, brozzler.model as model\n"
        "for path in sys.argv[1:]: model.validate_conf(yaml.safe_load(open(path, 'rb'))); print('valid')"
    )
    assert tool("python", "-c", script, *jobs).split() == ["valid"] * 5


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_wget_crawls_exactly_the_list(archive, site, tmp_path):
    targets = ["/s?q=a%252Fb", "/story.php?id=7", "/story.php?id=8", "/%D1%80%D0%B5%D0%BA%D0%B0"]
    archive.rank(*map(site.url, [*targets, "/@janedoe/1"])).export()
    seeds = archive.lake.root / "exports/latest/seeds.txt"
    subprocess.run(["wget", "-q", "--no-config", "--no-proxy", "-i", seeds, "-O", tmp_path / "got"], check=True)
    assert [seen.target for seen in site.seen] == targets


def test_the_wacz_has_only_listed_pages_and_outlives_a_lost_warc(archive, site):
    urls = [site.url(path) for path in ("/a", "/b?z=1&a=2", "/rejected", "/@janedoe/1", "/short")]
    fetch(archive.lake, [*urls, site.url("/no-seed")])
    archive.rank(*urls, site.url("/never-fetched")).rank(urls[0], collection="fire").decide("reject", urls[2])
    archive.decide("accept", urls[3])
    wacz = archive.export() / "pages.wacz"
    assert sorted((record.url, record.body()) for record in read_archive(wacz)) == [
        (url, article().encode()) for url in urls[:2]
    ]
    before = wacz.read_bytes()
    assert (exports.rebuild(archive.settings, night(1)).folder / "pages.wacz").read_bytes() == before
    assert not (archive.export(wacz=False) / "pages.wacz").exists()
    shutil.rmtree(archive.lake.root / "warc")
    assert not (archive.export() / "pages.wacz").exists()


@needs_tools
def test_wacz_validate_passes_and_the_index_agrees_with_webrecorders(archive, site, tmp_path):
    urls = [site.url(path) for path in ("/", "/News/b/?z=1&a=2", "/a")]
    fetch(archive.lake, urls)
    wacz = archive.rank(*urls).export() / "pages.wacz"
    assert "Validation succeeded" in tool("wacz", "validate", "-f", wacz)
    package = zipfile.ZipFile(wacz)
    theirs = tool("cdxj-indexer", "--sort", package.extract("archive/pages.warc.gz", tmp_path))

    def entries(index):
        lines = [line.split(" ", 2) for line in index.splitlines()]
        return [(key, time, json.loads(fields)) for key, time, fields in lines]

    assert entries(package.read("indexes/index.cdx").decode()) == entries(theirs)
    assert surt("https://www.News.example/a/") == "example,news)/a"


def test_an_old_file_becomes_a_seed_list(tmp_path, capsys):
    links = [A, B, f"{A}?utm_source=x", POST]
    lines = [f"2013-04-15T19:0{n}Z,user{n},The flood closes bridge {n} {link}" for n, link in enumerate(links)]
    (tmp_path / "old.csv").write_text("\n".join(["created_at,author,text", *lines]))
    for command in (["run", "old.csv"], ["collect", "flood", "--query", "flood"], ["export"]):
        assert main(command) == 0
    assert "flood. `groundswell run` ranks them" in capsys.readouterr().err
    assert [main(["run"]), main(["export"])] == [0, 0]
    assert "Personal posts held back: 1" in capsys.readouterr().err
    assert sorted(listed(tmp_path / "lake/exports/latest/delta")) == [A, B]


def test_an_export_ranks_what_a_crawl_has_changed_under_the_pinned_policy(tmp_path):
    trial = Collecting(tmp_path).share(A, B)
    Stream.open(load_settings(overrides=trial.overrides | {"seeds.proxies": ["scarcity"]})).save_pin()
    trial.advance()
    assert listed(export(trial.settings).folder) == [A, B]
    trial.store.delete(pl.DataFrame({"source": ["file"], "id": [A]}))
    trial.advance()
    night = export(trial.settings)
    assert (listed(night.folder), night.manifest["settings"]["seeds"]["proxies"]) == ([B], ["scarcity"])

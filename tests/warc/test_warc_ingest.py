import bz2
import gzip
import zipfile
from datetime import UTC, datetime

import pytest

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.errors import InputError
from groundswell.ingest import ingest
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.posts import PostStore
from groundswell.ops.undo import undo
from groundswell.pages import reading
from support.archives import PROSE, article, gzipped, pdf, response_record

DATED = '<meta property="article:published_time" content="2027-01-01T10:00:00+01:00">'
RECORDS = [
    response_record("<http://www.news.example/a>", article(head=DATED)),
    response_record("http://city.example/report.pdf", pdf(PROSE, "Report"), "Content-Type: application/pdf"),
    response_record("http://news.example/gone", article("Not found"), status=404),
    response_record("http://news.example/moved", article("Moved"), status=301),
    response_record("http://news.example/logo.png", b"\x89PNG", "Content-Type: image/png"),
]


def stories(numbers):
    return [response_record(f"http://news.example/{n}", article(f"Story {n}", PROSE * 10)) for n in numbers]


def test_each_page_gives_a_row_and_a_post(tmp_path, settings, lake):
    path = tmp_path / "crawl.warc.gz"
    path.write_bytes(gzipped(RECORDS))
    summary = ingest(path, settings)
    assert (summary.pages, summary.added, summary.notes) == (3, 2, {"responses that are not pages": 2})
    assert PostStore(lake).scan().select("source", "title", "text", "created_at").sort("source").collect().rows() == [
        ("city.example", "Report", PROSE, datetime(2027, 1, 1, 13, 5, tzinfo=UTC)),
        ("news.example", "Flood in the valley", PROSE, datetime(2027, 1, 1, 9, tzinfo=UTC)),
    ]
    page = StoreTable(lake, "pages").scan().filter(status=404).collect().row(0, named=True)
    assert page["warc_file"] == str(path)
    assert gzip.decompress(path.read_bytes()[page["warc_offset"] :][: page["warc_length"]]) == RECORDS[2]
    assert ingest(path, settings).unchanged == 2
    assert StoreTable(lake, "pages").scan().collect().height == 3


def test_undo_takes_back_the_pages_that_no_other_ingest_brought(tmp_path, settings, lake):
    batches = []
    for numbers in ([0, 1], [1, 2]):
        (tmp_path / "crawl.warc.gz").write_bytes(gzipped(stories(numbers)))
        batches.append(ingest(tmp_path / "crawl.warc.gz", settings).batch)
    assert [undo(settings, batch).pages for batch in batches] == [1, 2]
    assert StoreTable(lake, "pages").scan().collect().is_empty()


def test_archives_are_read_however_they_are_packed(tmp_path, settings, lake):
    folder = tmp_path / "in"
    folder.mkdir()
    for name, member, number in (("a.wacz", "archive/data.warc.gz", 0), ("b.zip", "b.warc.gz", 1)):
        with zipfile.ZipFile(folder / name, "w") as package:
            package.writestr(member, gzipped(stories([number])))
    (folder / "c.warc.bz2").write_bytes(bz2.compress(*stories([2])))
    (folder / "unnamed").write_bytes(*stories([3]))
    assert ingest(folder, settings).added == 4
    assert StoreTable(lake, "pages").scan().sort("url").collect()["warc_offset"].to_list() == [0, None, None, 0]


def test_a_cut_file_and_a_bad_body_are_reported_and_the_rest_kept(tmp_path, settings):
    bad = response_record("http://news.example/bad", gzip.compress(b"<p>x")[:-9], "Content-Encoding: gzip")
    (tmp_path / "cut.warc").write_bytes(b"".join([bad, *stories(range(4))])[:-50])
    summary = ingest(tmp_path / "cut.warc", settings)
    assert (summary.added, summary.reasons) == (3, {"unreadable body": 1, "file cut short inside a record": 1})


@pytest.mark.parametrize(
    ("name", "content", "cause"), [("a.warc", b"hello\nthere", "does not start like"), ("a.wacz", b"PK\3\4", "WACZ")]
)
def test_what_is_not_an_archive_is_refused(tmp_path, settings, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        ingest(tmp_path / name, settings)


def test_worker_processes_give_the_same_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "READ_IN_PLACE", 0)
    paths = [tmp_path / f"{number}.warc.gz" for number in range(3)]
    for number, path in enumerate(paths):
        path.write_bytes(gzipped(stories(range(number, 90, 3))))
    tables = []
    for count in (1, 2):
        settings = load_settings(overrides={"lake.path": tmp_path / f"lake{count}", "engine.workers": count})
        assert ingest(paths, settings).added == 90
        tables.append(StoreTable(Lake.open(settings), "pages").scan().sort("url").collect())
    assert tables[0].equals(tables[1])


@pytest.mark.spark
def test_spark_stores_the_same_pages_and_posts(tmp_path):
    paths = [tmp_path / f"{number}.warc.gz" for number in range(3)]
    for number, path in enumerate(paths):
        path.write_bytes(gzipped(stories(range(number, 12, 3))))
    tables = []
    for engine in ("local", "spark"):
        options = ["--engine", engine, "--lake", engine, "--set", "spark.master=local[2]"]
        assert main(["ingest", *map(str, paths), *options]) == 0
        lake = Lake.open(load_settings(overrides={"lake.path": engine}))
        pages, posts = (
            StoreTable(lake, "pages").scan(),
            PostStore(lake).scan().drop("revised_at", "ingest_id", "ingested_at"),
        )
        tables.append([rows.sort("url").collect().rows() for rows in (pages, posts)])
    assert list(map(len, tables[1])) == [12, 12]
    assert tables[0] == tables[1]


def test_a_small_compressed_file_that_is_cut_keeps_its_whole_records(tmp_path, settings):
    (tmp_path / "cut.warc.gz").write_bytes(b"".join(map(gzip.compress, stories(range(4))))[:-50])
    summary = ingest(tmp_path / "cut.warc.gz", settings)
    assert (summary.added, summary.reasons) == (3, {"file cut short inside a record": 1})

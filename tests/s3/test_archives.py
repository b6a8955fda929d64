"""WARC files and nightly exports on S3."""

import hashlib
import json

import pytest

from groundswell.config import load_settings
from groundswell.crawl import crawl
from groundswell.crawl.rebuilding import rebuild
from groundswell.curation import exports
from groundswell.curation.exports import flow, package
from groundswell.curation.exports.store import ExportStore
from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.query.tables import read_table
from groundswell.lake.s3.path import S3Path
from groundswell.warc.reader import read_archive
from groundswell.warc.writer import WarcWriter
from support.exporting import Archive, listed, night, page
from support.loopback import Loopback, Reply
from support.services_crawling import crawl_values


@pytest.mark.usefixtures("impatient")
def test_records_outlast_a_failed_flush(s3, lake):
    writer = WarcWriter(lake.root, lake.folder("warc", "pages"), 10**6, "test")
    locations = [writer.write_resource("urn:0", b"0", "text/plain")]
    with s3.outage(), pytest.raises(LakeError, match="cannot be reached"):
        writer.flush()
    for number in (1, 2):
        locations.append(writer.write_resource(f"urn:{number}", b"%d" % number, "text/plain"))
        writer.flush()
    stored = {
        (path.name, record.location.offset): record.body()
        for path in lake.folder("warc", "pages").glob("*.warc.gz")
        for record in read_archive(path)
    }
    assert [stored[each.file.rpartition("/")[2], each.offset] for each in locations] == [b"0", b"1", b"2"]


def test_no_cursor_moves_until_the_responses_are_stored(s3, monkeypatch):
    upload = S3Path.upload

    def all_but_warc(path, file):
        if path.suffix == ".gz":
            raise LakeError("The bucket is full.")
        upload(path, file)

    with Loopback() as server:
        server.on("/feed", Reply({"items": [{"id": "1", "title": "One", "url": "https://news.example/1"}]}))
        values = crawl_values({"it": {"type": "feed", "urls": [server.url("/feed")]}})
        settings = load_settings(overrides=values | {"lake.path": s3.new_url()})
        with monkeypatch.context() as patch, pytest.raises(LakeError, match="full"):
            patch.setattr(S3Path, "upload", all_but_warc)
            crawl(settings)
        assert read_table(Lake.open(settings), "cursors").is_empty()
        assert crawl(settings)["n_added"].item() == 1
    assert rebuild(settings)["n_pages"] == 1


def as_documented(lake):
    """The night that `latest/FOLDER` names, checked against its own manifest."""
    folder = lake.root / "exports" / (lake.root / "exports/latest/FOLDER").read_text().strip()
    for file in json.loads((folder / "manifest.json").read_bytes())["files"]:
        assert hashlib.sha256((folder / file["path"]).read_bytes()).hexdigest() == file["sha256"]
    return listed(folder)


def test_latest_is_one_whole_night_wherever_an_export_stops(s3, tmp_path, monkeypatch):
    archive = Archive(tmp_path, {"lake.path": s3.new_url()})
    (archive.lake.folder("streams") / "note.txt").touch()
    archive.rank(page("a"))
    first = archive.export(1)
    archive.rank(page("b"), day=2)
    stops = {"versions/": "a", "01-02/FOLDER": "a", "exports/latest/FOLDER": "a", "latest/delta/": "b", "tables/": "b"}
    for stop, shown in stops.items():

        def until_stopped(path, stop=stop):
            if stop in str(path):
                raise LakeError("Cut off.")

        with monkeypatch.context() as patch, pytest.raises(LakeError, match="Cut off"):
            patch.setattr(S3Path, "_before_change", until_stopped)
            archive.export(2)
        assert as_documented(archive.lake) == [page(shown)]
    second = archive.export(2)
    assert set(first.parent.glob("*")) == {first, second, *ExportStore(archive.lake).kept_versions()}
    exports.rebuild(archive.settings, night(1))
    assert as_documented(archive.lake) == listed(archive.lake.root / "exports/latest/delta") == [page("b")]


def test_an_earlier_releases_night_keeps_its_bytes(s3, tmp_path, monkeypatch):
    archive = Archive(tmp_path, {"lake.path": s3.new_url()})
    (archive.lake.folder("streams") / "note.txt").touch()
    archive.rank(page("a"))
    manifest = (archive.export(1) / "manifest.json").read_bytes()
    monkeypatch.setattr(flow, "REVISION", flow.REVISION + 1)
    monkeypatch.setattr(package, "list_files", lambda *_: {"seeds.txt": b"as a later release would write it"})
    assert (exports.rebuild(archive.settings, night(1)).folder / "manifest.json").read_bytes() == manifest

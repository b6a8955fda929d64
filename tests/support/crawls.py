"""Records of an archive's own crawl, and a lake whose seeds may be on loopback."""

from datetime import UTC, datetime

import polars as pl

from groundswell.config import load_settings
from groundswell.curation.archives.captured import captured
from groundswell.lake.query.tables import read_table
from groundswell.stages.collections.state import collections_file
from support.archives import article, gzipped
from support.exporting import START, Archive

QUICK = {
    "net.allow_hosts": ["127.0.0.1"],
    "net.page_delay_seconds": 0,
    "net.backoff_seconds": 0,
    "net.retries": 0,
    "archives.delay_seconds": 0,
}


def record(url, status=200, body=None, headers="", at=None, kind="response", fields=""):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n{headers and headers + chr(13) + chr(10)}\r\n"
    block = (head * bool(status) + (article() if body is None and kind == "response" else body or "")).encode()
    lines = [
        "WARC/1.0",
        f"WARC-Type: {kind}",
        f"WARC-Target-URI: {url}",
        f"WARC-Date: {at or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "Content-Type: application/http; msgtype=response",
        *fields.splitlines(),
        f"Content-Length: {len(block)}",
    ]
    return "\r\n".join([*lines, "", ""]).encode() + block + b"\r\n\r\n"


def redirect(url, target, **options):
    return record(url, 302, "", f"Location: {target}", **options)


class Crawled(Archive):
    """Its collections began at START."""

    def __init__(self, folder, overrides=()):
        super().__init__(folder, QUICK | dict(overrides))
        self._folder = folder

    def rank(self, *seeds, **options):
        super().rank(*seeds, **options)
        read_table(self.lake, "collections").with_columns(start=pl.lit(START)).write_parquet(
            collections_file(self.lake)
        )
        return self

    def changed(self, **changes):
        return load_settings(overrides=self.overrides | {f"archives.{name}": value for name, value in changes.items()})

    def report(self, *records, **options):
        (path := self._folder / "crawl.warc.gz").write_bytes(gzipped(records))
        return captured(self.settings, [path], **options)

    def rows(self, table):
        return {row["url"]: row for row in read_table(self.lake, table).to_dicts()}


def states(found):
    return dict(found.seeds.select("url", "state").iter_rows())

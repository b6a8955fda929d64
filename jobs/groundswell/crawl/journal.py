"""What a rebuild needs besides the archived responses: which were pages of posts, and which posts were deleted.

An entry is a WARC resource record: a line of JSON, then the page itself unless a response record already holds it.
"""

import io
import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import polars as pl

from groundswell.config.net import NetSettings
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.net import Request
from groundswell.net.archive import Archive
from groundswell.paths import LakePath
from groundswell.sources.base import Page
from groundswell.warc.reader import CutArchiveError, Record, read_archive, read_records

CONTENT_TYPE = "application/vnd.groundswell.journal"
log = logging.getLogger(__name__)


class Journal:
    def __init__(self, settings: NetSettings, lake: Lake, name: str, type_name: str) -> None:
        self._writer = Archive(settings, lake).writer(Request("", source=name))
        self._uri, self._type = f"urn:groundswell:source:{name}", type_name

    def add_page(self, page: Page, via: str) -> None:
        about = {"type": self._type, "via": via, "context": page.context}
        if page.location:
            self._write({**about, "response": asdict(page.location)})
        else:
            self._write(about, page.body or b"")

    def add_deletions(self, keys: pl.DataFrame) -> None:
        if keys.height:
            self._write({"deleted": keys.rows()})

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _write(self, about: dict[str, Any], body: bytes = b"") -> None:
        self._writer.write_resource(self._uri, json.dumps(about).encode() + b"\n" + body, CONTENT_TYPE)


@dataclass(frozen=True)
class Entry:
    written_at: datetime | None
    about: dict[str, Any]
    body: bytes | None
    """None if the response has expired or cannot be read."""


def entries(lake: Lake, folder: LakePath) -> Iterator[Entry]:
    for file in sorted(folder.glob("*.warc.gz")):
        try:
            for record in read_archive(file):
                if record.kind == "response":
                    break  # Responses have files of their own.
                if is_entry(record):
                    about, body = entry_in(record)
                    yield Entry(
                        record.fetched_at, about, _response(lake, **about["response"]) if "response" in about else body
                    )
        except CutArchiveError:
            continue  # A kill cut the last entry, before its posts were stored.
        except InputError as error:
            log.warning("%s The rest of that file is left out.", error)


def is_entry(record: Record) -> bool:
    return record.kind == "resource" and record.headers.get("content-type") == CONTENT_TYPE


def entry_in(record: Record) -> tuple[dict[str, Any], bytes]:
    line, _, body = record.body().partition(b"\n")
    return json.loads(line), body


def _response(lake: Lake, file: str, offset: int, length: int) -> bytes | None:
    try:
        with (lake.root / file).open("rb") as warc:
            warc.seek(offset)
            return next(read_records(io.BytesIO(warc.read(length)), file)).body()
    except (FileNotFoundError, InputError, StopIteration):
        return None

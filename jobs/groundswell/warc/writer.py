"""Appends records to rotated WARC files."""

import base64
import hashlib
import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import IO, Any
from uuid import uuid4

from isal import isal_zlib
from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from groundswell.errors import LakeError
from groundswell.lake.store import store_of
from groundswell.paths import LakePath
from groundswell.times import EPOCH
from groundswell.warc.bodies import GZIP_MAGIC, GZIP_WINDOW

VERSION = "WARC/1.1"
PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
# In a larger block with a gzipped payload, the headers are too little to be worth compressing it all again.
SMALL_BLOCK = 8192
NAME_TIME = "%Y%m%dT%H%M%S%f"
OWN_FILES = f"{'[0-9]' * 8}T{'[0-9]' * 12}-*.warc.gz"

Fields = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Location:
    """One record. `file` is relative to the lake, or absolute for a file outside it."""

    file: str
    offset: int
    length: int


@dataclass(frozen=True)
class Capture:
    """A stored response, to which later revisit records can point."""

    url: str
    fetched_at: datetime
    digest: str
    location: Location


@dataclass(frozen=True)
class Exchange:
    url: str
    fetched_at: datetime
    request_line: str
    request_headers: Fields
    status: int
    reason: str
    headers: Fields
    payload: bytes


def digest_of(content: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(content, usedforsecurity=False).digest()).decode()


class WarcWriter:
    """Each writer has files of its own, and each record is a gzip member, so a kill can only cut the last one.

    An object on S3 cannot grow. There a file is written locally, and `flush` stores it and ends it.
    """

    def __init__(self, root: LakePath, folder: LakePath, file_bytes: int, software: str) -> None:
        self._root, self._folder, self._file_bytes, self._software = root, folder, file_bytes, software
        self._file: IO[bytes] | None = None
        self._store, self._name = store_of(root), ""
        self._unsaved: dict[str, IO[bytes]] = {}

    def write_exchange(self, exchange: Exchange, earlier: Capture | None = None) -> Capture:
        """Returns the capture that holds the body: `earlier` if that is unchanged, which makes this a revisit."""
        digest = digest_of(exchange.payload)
        original = earlier if earlier and (exchange.status == 304 or digest == earlier.digest) else None
        head = http_head(f"HTTP/1.1 {exchange.status} {exchange.reason}", exchange.headers)
        answer_id = _record_id()
        about = [("WARC-Target-URI", exchange.url), ("WARC-Date", _spelt(exchange.fetched_at))]
        if original:
            # Given the headers of a 304, pywb would replay that empty answer in place of the page.
            block = b"" if exchange.status == 304 else head
            answer = _record("revisit", answer_id, [*about, *_refers_to(original, exchange.status)], block)
        else:
            answer = _record("response", answer_id, [*about, ("WARC-Payload-Digest", digest)], head + exchange.payload)
        asked = http_head(exchange.request_line, exchange.request_headers)
        request = _record("request", _record_id(), [*about, ("WARC-Concurrent-To", answer_id)], asked)
        location = self._append(answer, request)
        return original or Capture(exchange.url, exchange.fetched_at, digest, location)

    def write_resource(self, url: str, content: bytes, content_type: str) -> Location:
        about = [("WARC-Target-URI", url), ("WARC-Date", _spelt(datetime.now(UTC)))]
        return self._append(_record("resource", _record_id(), about, content, content_type))

    def flush(self) -> None:
        """Returns once every record is stored for good. One that fails can be tried again."""
        for name, file in list(self._unsaved.items()):
            self._store.save(file, self._root / name)
            del self._unsaved[name]
        if self._file and self._file.closed:
            self._file = None

    def close(self) -> None:
        self.flush()
        if self._file:
            self._file.close()
            self._file = None

    def _append(self, record: bytes, companion: bytes = b"") -> Location:
        try:
            if self._file and self._file.tell() >= self._file_bytes:
                self.close()
            file = self._file = self._file or self._new_file()
            self._unsaved[self._name], offset = file, file.tell()
            file.write(record + companion)
            file.flush()
        except OSError as error:
            # Whatever followed half a record could not be read, so that file is given up.
            self._file = None
            raise LakeError(f"Cannot write a WARC file in {self._folder}: {error.strerror}.") from None
        return Location(self._name, offset, len(record))

    def _new_file(self) -> IO[bytes]:
        now = datetime.now(UTC)
        path = self._folder / f"{now:{NAME_TIME}}-{uuid4().hex[:8]}.warc.gz"
        self._name = path.relative_to(self._root).as_posix()
        file = self._store.begin(path)
        about = [("WARC-Date", _spelt(now)), ("WARC-Filename", path.name)]
        info = f"software: {self._software}\r\nformat: WARC File Format 1.1\r\n".encode()
        file.write(_record("warcinfo", _record_id(), about, info, "application/warc-fields"))
        return file


def is_older(path: LakePath, age: timedelta, now: datetime) -> bool:
    """By the time in the name of one of `OWN_FILES`, which copying a lake does not change."""
    return path.name < f"{now - min(age, now - EPOCH):{NAME_TIME}}"


def _refers_to(original: Capture, status: int) -> Fields:
    return [
        ("WARC-Profile", PROFILES + ("server-not-modified" if status == 304 else "identical-payload-digest")),
        ("WARC-Refers-To-Target-URI", original.url),
        ("WARC-Refers-To-Date", _spelt(original.fetched_at)),
        ("WARC-Payload-Digest", original.digest),
    ]


def serialized(fields: Fields, block: bytes, content_type: str | None = None) -> bytes:
    """One record, not compressed. warcio gets no type, or it would rewrite HTTP headers that are not ASCII."""
    headers, plain = StatusAndHeaders("", list(fields), protocol=VERSION), io.BytesIO()
    record: Any = ArcWarcRecord("warc", None, headers, io.BytesIO(block), None, content_type, len(block))
    _Serializer(plain, gzip=False).write_record(record)
    return plain.getvalue()


def _record(kind: str, record_id: str, fields: Fields, block: bytes, content_type: str | None = None) -> bytes:
    content_type = content_type or f"application/http; msgtype={'request' if kind == 'request' else 'response'}"
    own = [("WARC-Type", kind), ("WARC-Record-ID", record_id), *fields, ("WARC-Block-Digest", digest_of(block))]
    plain = serialized(own, block, content_type if block else None)
    if len(block) > SMALL_BLOCK and block.startswith(GZIP_MAGIC, block.find(b"\r\n\r\n") + 4):
        return zlib.compress(plain, level=0, wbits=GZIP_WINDOW)
    # warcio would use zlib at level 9, which takes longer than all the rest of a fetch.
    return isal_zlib.compress(plain, wbits=GZIP_WINDOW)


class _Serializer(WARCWriter):  # type: ignore[misc]
    def ensure_digest(self, record: Any, block: bool = True, payload: bool = True) -> None:
        """Digests are given. warcio would take the whole block of a request for its payload."""


def http_head(first_line: str, headers: Fields) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers), "", ""]
    return "\r\n".join(lines).encode(errors="surrogateescape")


def _record_id() -> str:
    return f"<urn:uuid:{uuid4()}>"


def _spelt(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z"

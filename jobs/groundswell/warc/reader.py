"""Reads WARC, ARC and WACZ files. Unlike warcio's iterator, it tells a cut or damaged record from a whole one."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO

from warcio.statusandheaders import StatusAndHeadersParser

from groundswell.errors import InputError
from groundswell.paths import LakePath
from groundswell.warc.bodies import BodyError, BodyTooLargeError, dechunked, decompressed
from groundswell.warc.bombs import open_zip
from groundswell.warc.members import Members
from groundswell.warc.writer import Location

LARGEST_BODY = 256_000_000
LONGEST_HEAD = 1 << 20
# Version 2 has five more fields before the length. The URL may hold spaces.
ARC_LINE = re.compile(rb"(.+?) \S+ (\d{14})\d{0,4} (\S+) (?:.* )?(\d{1,18})\s*")
END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +([1-9]\d\d)\b")
WACZ_MEMBER = re.compile(r"(.*/)?archive/[^.].*\.w?arc(\.gz)?")
HEAD_PARSER = StatusAndHeadersParser([], verify=False)


class CutArchiveError(InputError):
    """The file ends inside a record, as after a kill. All records before that one have been yielded."""


@dataclass(frozen=True)
class Record:
    kind: str
    """The WARC-Type, such as response, resource, revisit or request."""
    url: str
    fetched_at: datetime | None
    status: int | None
    """None unless the record holds an HTTP answer."""
    headers: dict[str, str]
    """The answer's HTTP headers, or else the record's own. Names are lower-case."""
    payload: bytes | None
    """As stored. None if it is larger than the limit."""
    file: str
    location: Location | None
    """None if the file was compressed as a whole, so that no offset leads to the record."""
    limit: int

    def body(self) -> bytes:
        """The payload without chunking and compression. Raises BodyError if it is cut, damaged or too large."""
        if self.payload is None:
            raise BodyTooLargeError(self.limit)
        payload, promised = self.payload, self.headers.get("content-length", "")
        if "chunked" in self.headers.get("transfer-encoding", "").lower():
            payload = dechunked(payload)
        elif re.fullmatch(r"[0-9]{1,18}", promised) and len(payload) < int(promised):
            raise BodyError(f"the body is cut short: {len(payload):,} of {int(promised):,} bytes")
        return decompressed(payload, self.headers.get("content-encoding", ""), self.limit)


def read_archive(path: LakePath, limit: int = LARGEST_BODY) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from read_records(file, str(path), limit)


def read_records(file: IO[bytes], name: str, limit: int = LARGEST_BODY) -> Iterator[Record]:
    """Every whole record in order, and then CutArchiveError or InputError if the file does not end well."""
    is_zip = False
    if file.seekable():
        is_zip = file.read(2) == b"PK"
        file.seek(0)
    if not is_zip:
        yield from _Reader(file, name, limit)
        return
    try:
        with open_zip(name, file) as package:
            members = sorted(filter(WACZ_MEMBER.fullmatch, package.namelist()))
            if not members:
                raise InputError(f"Cannot read {name}: it has no WARC file in its archive/ folder.")
            for member in members:
                with package.open(member) as inner:
                    yield from _Reader(inner, f"{name}/{member}", limit)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(f"Cannot read {name}: the WACZ package is cut short or damaged ({error}).") from None


def starts_archive(head: bytes) -> bool:
    return re.match(rb"\s*WARC/\d|filedesc://", head) is not None


class _Reader:
    def __init__(self, file: IO[bytes], name: str, limit: int) -> None:
        self._members = Members(file)
        self._stream = io.BufferedReader(self._members, 1 << 16)
        self._name, self._limit = name, limit
        self._number = 0

    def __iter__(self) -> Iterator[Record]:
        self._skip_blank_lines()
        offset = self._members.file_offset(self._stream.tell())
        is_arc = None
        while line := self._stream.readline(LONGEST_HEAD):
            self._number += 1
            is_arc = line.startswith(b"filedesc://") if is_arc is None else is_arc
            fields = self._arc_fields(line) if is_arc else self._warc_fields(line)
            block = self._block(int(fields["content-length"]))
            is_separated = self._skip_blank_lines()
            end = self._members.file_offset(self._stream.tell())
            is_last = not self._stream.peek(1)
            if is_last and end is None:
                raise self._failure("is cut short")
            if not (is_separated or is_last or self._stream.peek(5).startswith(b"WARC/") or is_arc):
                raise self._failure("does not end where its Content-Length says")
            location = None if offset is None or end is None else Location(self._name, offset, end - offset)
            yield self._record(fields, block, location)
            offset = end
        if self._members.fault:
            self._number += 1
            raise self._failure("is cut short")

    def _warc_fields(self, line: bytes) -> dict[str, str]:
        if not line.startswith(b"WARC/"):
            raise self._failure("does not start like a WARC record")
        head = bytearray(line)
        while line.strip() and len(head) < LONGEST_HEAD:
            head += (line := self._stream.readline(LONGEST_HEAD))
        if len(head) >= LONGEST_HEAD:
            raise self._failure(f"has a header of over {LONGEST_HEAD >> 20} MiB")
        fields = _headers(bytes(head))
        if not line.endswith(b"\n") or not re.fullmatch(r"[0-9]{1,18}", fields.get("content-length", "")):
            raise self._failure("has no valid Content-Length")
        return fields

    def _arc_fields(self, line: bytes) -> dict[str, str]:
        if len(line) > 1 << 13 or not (match := ARC_LINE.fullmatch(line)):
            raise self._failure("has an ARC header without a valid date and length")
        url, moment, content_type, length = (part.decode(errors="replace") for part in match.groups())
        return {
            "warc-type": "warcinfo" if url.startswith("filedesc:") else "response",
            "warc-target-uri": url,
            "warc-date": f"{moment[:8]}T{moment[8:]}Z",
            "content-type": content_type,
            "content-length": length,
        }

    def _block(self, length: int) -> bytes:
        """Of a block past the limit, only enough is kept to read its HTTP headers."""
        block = self._stream.read(length if length <= self._limit else min(length, LONGEST_HEAD))
        left = length - len(block)
        while left and (skipped := self._stream.read(min(left, 1 << 20))):
            left -= len(skipped)
        if left:
            raise self._failure("is cut short")
        return block

    def _skip_blank_lines(self) -> bool:
        start = self._stream.tell()
        while (ahead := self._stream.peek(1)[:64]).startswith((b"\r", b"\n")):
            self._stream.read(len(ahead) - len(ahead.lstrip(b"\r\n")))
            if self._stream.tell() - start > LONGEST_HEAD:
                raise self._failure(f"is followed by over {LONGEST_HEAD >> 20} MiB of empty lines")
        return self._stream.tell() > start

    def _record(self, fields: dict[str, str], block: bytes, location: Location | None) -> Record:
        kind, status, headers = fields.get("warc-type", "").lower(), None, fields
        is_whole = len(block) == int(fields["content-length"])
        start = 0
        while kind in ("response", "revisit") and (status or 0) < 200 and (first := STATUS_LINE.match(block, start)):
            blank = END_OF_HEAD.search(block, start, LONGEST_HEAD)
            head, start = (
                (block[start : blank.start()], blank.end()) if blank else (block[start:LONGEST_HEAD], len(block))
            )
            status, headers = int(first[1]), _headers(head)
        block = block[start:]
        url = fields.get("warc-target-uri", "").removeprefix("<")
        url = url.removesuffix(">") if url != fields.get("warc-target-uri") else url
        date = warc_date(fields.get("warc-date", ""))
        return Record(kind, url, date, status, headers, block if is_whole else None, self._name, location, self._limit)

    def _failure(self, fault: str) -> InputError:
        start = f"Cannot read {self._name}: record {self._number:,}"
        if self._stream.peek(1):
            return InputError(f"{start} {fault}.")
        if isinstance(self._members.fault, zlib.error):
            return InputError(f"{start} is in damaged gzip data.")
        return CutArchiveError(f"{start} is cut short.")


def _headers(head: bytes) -> dict[str, str]:
    return {name.lower(): value for name, value in HEAD_PARSER.parse(io.BytesIO(head)).headers}


def warc_date(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None

"""The answers in a WARC or ARC file. It reads the heads of all records, and the bodies of the few that matter."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from groundswell.curation.archives.answers import Answer, page_key, plain_digest
from groundswell.curation.archives.known_texts import Wanted
from groundswell.curation.archives.page_bodies import with_content
from groundswell.errors import InputError
from groundswell.text.urls.web import web_url
from groundswell.warc.bodies import BodyError, BodyTooLargeError
from groundswell.warc.reader import STATUS_LINE, Record, read_records, warc_date

KINDS = WarcRecordType.response | WarcRecordType.revisit | WarcRecordType.resource
HEAD_BYTES, LARGEST_EXAMINED = 1 << 12, 1 << 21
LONGEST_HEAD = 1 << 20
FIELD = re.compile(
    rb"\n(location|refresh|content-(?:length|type|encoding)|transfer-encoding):[ \t]*([^\r\n]*)", re.IGNORECASE
)
LENGTH = re.compile(rb"\n[Cc]ontent-[Ll]ength: *(\d{1,18})\s")
BLANK_LINE = re.compile(rb"\n\r?\n")
CUT = "its body is cut short"
# A crawl fetches many pages in one second.
_date = lru_cache(maxsize=64)(warc_date)


def warc_answers(file: IO[bytes], wanted: Wanted) -> Iterator[Answer]:
    """Raises OSError where the file is cut or damaged. The pages that `wanted` keys redirect to are added to them."""
    for record in ArchiveIterator(file, KINDS, parse_http=False, max_header_len=LONGEST_HEAD, inplace=True):
        url = (record.headers.get("WARC-Target-URI") or "").strip("<> ")
        if key := page_key(url):
            answer = _answer(record, key, url, wanted)
            if answer.location and key in wanted:
                wanted.setdefault(page_key(answer.location) or key, wanted[key])
            yield answer


def arc_answers(file: IO[bytes], name: str, wanted: Wanted) -> Iterator[Answer]:
    """Raises OSError where the file is cut or damaged."""
    try:
        for record in read_records(file, name, LARGEST_EXAMINED):
            if (key := page_key(record.url)) and record.fetched_at:
                answer = Answer(key, record.url, record.fetched_at, record.status)
                is_page = record.status == 200
                yield _examined(answer, record, wanted) if is_page else _with_location(answer, record.headers)
    except InputError as error:
        raise OSError(str(error).removeprefix(f"Cannot read {name}: ").rstrip(".")) from None


def _answer(record: WarcRecord, key: str, url: str, wanted: Wanted) -> Answer:
    fields, reader, size, kind = record.headers, record.reader, record.content_length, record.record_type
    is_examined = key in wanted and size <= LARGEST_EXAMINED
    block = reader.read(size if is_examined else HEAD_BYTES)
    if len(block) < size and b"\r\n\r\n" not in block:
        block += reader.read(LONGEST_HEAD)
    if len(block) + reader.consume() < size or not (size or "Content-Length" in fields):
        raise OSError("it ends inside a record")
    status, head, start = (200, b"", 0) if kind == WarcRecordType.resource else _http_head(block)
    is_revisit = kind == WarcRecordType.revisit
    if is_revisit and (fields.get("WARC-Profile") or "").endswith("server-not-modified"):
        status = 304
    at, digest = _date(fields.get("WARC-Date") or ""), plain_digest(fields.get("WARC-Payload-Digest"))
    if at is None:
        raise OSError("a record has no valid WARC-Date")
    answer = Answer(key, url, at, status, is_revisit, False, digest)
    if status != 200 or is_revisit:
        return _with_location(answer, _headers(head))
    promised = LENGTH.search(head)
    if "WARC-Truncated" in fields or (promised and size - start < int(promised[1]) and not _is_chunked(head)):
        return answer._replace(fault=CUT)
    if not is_examined:
        return answer
    return _examined(
        answer, Record("response", url, at, status, _headers(head), block[start:], "", None, LARGEST_EXAMINED), wanted
    )


def _with_location(answer: Answer, headers: dict[str, str]) -> Answer:
    location = 300 <= (answer.status or 0) < 400 and headers.get("location")
    return answer._replace(location=web_url(location, answer.url)) if location else answer


def _examined(answer: Answer, record: Record, wanted: Wanted) -> Answer:
    try:
        body = record.body()
    except BodyError as error:
        return answer if isinstance(error, BodyTooLargeError) else answer._replace(fault=CUT)
    content_type, refresh = (record.headers.get(name, "") for name in ("content-type", "refresh"))
    return with_content(answer, body, content_type, refresh, wanted.get(answer.key))


def _http_head(block: bytes) -> tuple[int | None, bytes, int]:
    """The status and head that follow any interim answers, and where the body starts."""
    status, head, start = None, b"", 0
    while (status or 0) < 200 and (first := STATUS_LINE.match(block, start)):
        end = blank.end() if (blank := BLANK_LINE.search(block, start)) else len(block)
        status, head, start = int(first[1]), block[start:end], end
    return status, head, start


def _headers(head: bytes) -> dict[str, str]:
    return {name.lower().decode(): value.decode(errors="replace").strip() for name, value in FIELD.findall(head)}


def _is_chunked(head: bytes) -> bool:
    return "transfer-encoding" in _headers(head)

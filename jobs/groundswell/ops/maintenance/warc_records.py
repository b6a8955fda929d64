"""What one WARC record tells of, and the record that takes its place, of exactly its size in the file."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import brotli  # type: ignore[import-untyped]

from groundswell.crawl.catalog import source_class
from groundswell.crawl.guard import context_without, posts_in
from groundswell.crawl.journal import entry_in, is_entry
from groundswell.errors import LakeError
from groundswell.sources.records.erasing import IsErased, Read, Subject, checked_without, service_rules, subjects_in
from groundswell.warc.bodies import GZIP_WINDOW, BodyError
from groundswell.warc.reader import Record, read_records
from groundswell.warc.writer import digest_of, http_head, serialized

NOWHERE = "http://erased.invalid/"
KEPT_HEADERS = ("content-type", "date")
FLAGS_AT, HEADER_BYTES, HAS_COMMENT = 3, 10, 0x10


def subjects_of(record: Record, is_api: bool, read: Read | None) -> list[Subject]:
    found = list(_in_address(record, is_api))
    if is_api and is_entry(record):
        about, body = entry_in(record)
        # With no source, an id is erased only if it names a forgotten author. Other deletions stay on record.
        found += [Subject(id=post) for _, post in about.get("deleted", ())]
        found += posts_in(about.get("context", {}))
        return found + (subjects_in(body, own_mapping(about)) if body else [])
    if is_api and record.kind == "response":
        with suppress(BodyError):
            found += subjects_in(record.body(), read)
    return found


def own_mapping(about: dict[str, Any]) -> Read | None:
    """What reads the page of a journal's entry, if its source has no rules for erasing."""
    if about.get("type") in (None, *service_rules()):
        return None
    try:
        return partial(source_class(about["type"]).read, context=about["context"])
    except ValueError as error:
        raise LakeError(f"Cannot search a source's responses for erased posts: {error}.") from None


def replacement(member: bytes, is_api: bool, is_erased: IsErased, read: Read | None) -> tuple[bytes, bool]:
    """A gzip member as long as `member`, and whether it still has all that was not erased."""
    record = next(read_records(io.BytesIO(member), ""))
    head = zlib.decompress(member, GZIP_WINDOW).partition(b"\r\n\r\n")[0].decode(errors="surrogateescape")
    fields = dict(line.split(": ", 1) for line in head.split("\r\n")[1:])
    if any(map(is_erased, _in_address(record, is_api))):
        fields["WARC-Target-URI"] = NOWHERE
    stub = {"WARC-Type": "metadata"} | {name: fields[name] for name in ("WARC-Record-ID", "WARC-Date")}
    has_posts = is_api and (record.kind == "response" or is_entry(record))
    for block, is_whole in _blocks(record, is_erased, read) if has_posts else ():
        digests = {"WARC-Block-Digest": block, "WARC-Payload-Digest": block.partition(b"\r\n\r\n")[2]}
        own = fields | {name: digest_of(content) for name, content in digests.items() if name in fields}
        if len(packed := _packed(own, block)) <= len(member):
            return _padded(packed, len(member)), is_whole
    return _padded(_packed(stub, b""), len(member)), not has_posts


def _blocks(record: Record, is_erased: IsErased, read: Read | None) -> Iterator[tuple[bytes, bool]]:
    """In order of preference. A later one is smaller."""
    if is_entry(record):
        about, body = entry_in(record)
        if "deleted" in about:
            about["deleted"] = [key for key in about["deleted"] if not is_erased(Subject(id=key[1]))]
        else:
            authors = {subject.author for subject in filter(is_erased, subjects_in(body))}
            staying = {subject.author for subject in subjects_in(body) if not is_erased(subject)}
            about["context"] = context_without(about["context"], authors - staying, is_erased)
        if (rest := checked_without(body, is_erased, own_mapping(about)) if body else body) is not None:
            # A page with nothing left would be read as a broken one.
            line = json.dumps(about if rest.strip() or not body else {"deleted": []}, separators=(",", ":"))
            yield line.encode() + b"\n" + rest, True
        return
    with suppress(BodyError):
        if (rest := checked_without(record.body(), is_erased, read)) is not None:
            yield _answer(record, rest, len(rest)), True
            # The original may have come compressed more tightly than gzip can.
            squeezed = brotli.compress(rest)
            yield _answer(record, squeezed, len(squeezed), ("Content-Encoding", "br")), True
    # A body that is cut short, which a rebuild skips and counts.
    yield _answer(record, b"", 1), False


def _answer(record: Record, payload: bytes, length: int, *more: tuple[str, str]) -> bytes:
    headers = [(name.title(), record.headers[name]) for name in KEPT_HEADERS if name in record.headers]
    return http_head(f"HTTP/1.1 {record.status} -", [*headers, *more, ("Content-Length", str(length))]) + payload


def _packed(fields: dict[str, str], block: bytes) -> bytes:
    return zlib.compress(serialized(list(fields.items()), block), level=9, wbits=GZIP_WINDOW)


def _padded(member: bytes, length: int) -> bytes:
    """A gzip header may end in a comment of any length (RFC 1952), which readers skip."""
    if len(member) == length:
        return member
    assert len(member) < length
    header = bytearray(member[:HEADER_BYTES])
    header[FLAGS_AT] |= HAS_COMMENT
    return bytes(header) + b" " * (length - len(member) - 1) + b"\0" + member[HEADER_BYTES:]


def _in_address(record: Record, is_api: bool) -> Iterator[Subject]:
    if not record.url.startswith("http") or record.url == NOWHERE:
        return
    if not is_api:
        yield from (Subject(url=url) for url in (record.url, record.headers.get("location")) if url)
        return
    parts = urlsplit(record.url)
    yield from (Subject(url=value) for _, value in parse_qsl(parts.query) if "://" in value)
    for rules in service_rules().values():
        yield from rules.asked_about(record.url)

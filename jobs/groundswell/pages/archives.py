"""The pages in an archive's records."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import asdict

from groundswell.errors import InputError
from groundswell.pages.reading import HTML, PDF, READABLE_TYPES, declared_type, read_content, submit
from groundswell.pages.rows import Row, located, page_name
from groundswell.text.urls.web import web_url
from groundswell.warc.bodies import BodyError
from groundswell.warc.reader import Record
from groundswell.warc.writer import digest_of

Outcome = Row | BodyError | None
RECORDS_AHEAD_A_WORKER = 12


def archived_page(record: Record) -> Row | None:
    """None unless the record is a web page or a PDF. Raises BodyError if its body is cut, damaged or too large."""
    if not _may_be_page(record):
        return None
    url = page_name(record.url)
    content = read_content(record.body(), record.headers.get("content-type", ""), url)
    if content.media_type not in (HTML, PDF):
        return None
    times = {"fetched_at": record.fetched_at, "checked_at": record.fetched_at}
    stored = {"digest": digest_of(record.payload or b""), "warc_file": record.file, **located(record.location)}
    return {"url": url, "final_url": url, "status": record.status or 200, **times, **asdict(content), **stored}


def archived_pages(records: Iterable[Record], workers: int | None = None) -> Iterator[tuple[Record, Outcome]]:
    """`archived_page` of each record, in order, on several cores. A BodyError is yielded in place of the page."""
    pending: deque[tuple[Record, Future[Outcome] | None]] = deque()
    ahead = RECORDS_AHEAD_A_WORKER * (workers or os.cpu_count() or 1)

    def finished(left: int) -> Iterator[tuple[Record, Outcome]]:
        while len(pending) > left:
            record, reading = pending.popleft()
            yield record, reading.result() if reading else None

    try:
        for record in records:
            pending.append((record, submit(workers, _outcome, record) if _may_be_page(record) else None))
            yield from finished(ahead)
    except InputError:
        yield from finished(0)
        raise
    yield from finished(0)


def _may_be_page(record: Record) -> bool:
    """A redirect has no text of its own, and a partial answer only some."""
    status = record.status if record.kind == "response" else 200 if record.kind == "resource" else None
    is_whole = status is not None and status != 206 and not 300 <= status < 400
    is_readable = declared_type(record.headers.get("content-type", "")) in READABLE_TYPES
    return bool(is_whole and is_readable and record.fetched_at and web_url(record.url))


def _outcome(record: Record) -> Outcome:
    try:
        return archived_page(record)
    except BodyError as error:
        return error

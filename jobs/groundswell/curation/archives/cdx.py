"""Reads the lines of a capture index: CDX with or without a legend, CDXJ, and pywb's JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from groundswell.curation.archives.answers import EMPTY_BODY, EMPTY_DIGEST, Answer, page_key, plain_digest
from groundswell.text.urls.web import web_url

LETTERS = {"a": "url", "b": "timestamp", "m": "mime", "s": "status", "k": "digest", "r": "redirect"}
# Without a legend: the Wayback Machine's seven fields, and the usual files of nine and of eleven.
USUAL_LEGENDS = {7: "NbamskS", 9: "NbamskrVg", 10: "NbamskrMVg", 11: "NbamskrMSVg"}
TIMESTAMP = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?\d{0,3}", re.ASCII)
STATUS = re.compile(r"[1-9]\d\d", re.ASCII)
# Some indexers also list requests and metadata, which have a page's address and none of its content.
OTHER_RECORDS = re.compile(r"warc[/-](?!revisit)|application/(?:warc-fields|http)")


class IndexReader:
    """Yields the answers for web addresses, and counts the lines that it could and could not read."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines
        self._legend: list[str] | None = None
        self.n_read = self.n_unreadable = 0

    @property
    def is_index(self) -> bool:
        return bool(self.n_read or self._legend or not self.n_unreadable)

    def __iter__(self) -> Iterator[Answer]:
        for line in filter(None, map(str.strip, self._lines)):
            if line.startswith("CDX "):
                self._legend = line.split()[1:]
            elif not line.startswith("!"):
                try:
                    answer = _answer(self._fields(line))
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    self.n_unreadable += 1
                    continue
                self.n_read += 1
                if answer:
                    yield answer

    def _fields(self, line: str) -> dict[str, Any]:
        if line.startswith("{"):
            return dict(json.loads(line))
        _, timestamp, rest = line.split(" ", 2)
        if rest.startswith("{"):
            return {"timestamp": timestamp, **json.loads(rest)}
        values = line.split()
        pairs = zip(self._legend or USUAL_LEGENDS[len(values)], values, strict=True)
        return {LETTERS[letter]: value for letter, value in pairs if letter in LETTERS}


def _answer(fields: dict[str, Any]) -> Answer | None:
    url, at, code = fields["url"].strip("<>"), _moment(str(fields["timestamp"])), str(fields.get("status", "-"))
    key, mime = page_key(url), fields.get("mime") or "-"
    is_bare = code == "-" and (mime in ("-", "unk") or OTHER_RECORDS.match(mime))
    if key is None or is_bare or fields.get("method", "GET") != "GET":
        return None
    is_revisit, target, digest = mime == "warc/revisit", fields.get("redirect", "-"), plain_digest(fields.get("digest"))
    # A resource record has content and no status.
    status = int(code) if STATUS.fullmatch(code) else 200 if code == "-" and not is_revisit else None
    location = web_url(target, url) if target != "-" and status and 300 <= status < 400 else None
    fault = EMPTY_BODY if status == 200 and digest == EMPTY_DIGEST and not is_revisit else None
    return Answer(key, url, at, status, is_revisit, True, digest, location, fault)


def _moment(timestamp: str) -> datetime:
    """Real indexes have a month or a day of 00. Such a capture is dated to the start of its year."""
    if not (match := TIMESTAMP.fullmatch(timestamp)):
        raise ValueError(timestamp)
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    with suppress(ValueError):
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    return datetime(year, 1, 1, tzinfo=UTC)

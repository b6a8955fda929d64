"""Reads the link format of Memento's TimeMaps and Link headers (RFC 7089, RFC 6690)."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# A date holds a comma, and so may an address.
PARAMETER = re.compile(r';\s*([\w*-]+)\s*(?:=\s*(?:"([^"]*)"|([^\s";,]*)))?\s*')
LINK = re.compile(rf"<([^<>]*)>\s*((?:{PARAMETER.pattern})*+)")


@dataclass(frozen=True)
class Link:
    url: str
    relations: list[str]
    at: datetime | None
    """When a memento was made, or when a TimeMap's range ends."""
    media_type: str = ""


def links_in(text: str) -> list[Link]:
    links = []
    for link in LINK.finditer(text):
        given = {name.lower(): quoted or bare for name, quoted, bare in PARAMETER.findall(link[2])}
        at = http_date(given.get("datetime") or given.get("until"))
        links.append(Link(link[1], given.get("rel", "").lower().split(), at, given.get("type", "")))
    return links


def http_date(text: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

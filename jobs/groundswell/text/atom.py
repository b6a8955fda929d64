"""Writes Atom feeds (RFC 4287). All text is written as text, and only http(s) addresses become links."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from groundswell.text.urls.web import web_url

# XML 1.0 has no way to write these.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Entry:
    name: str
    """Unique within the feed, and lasting."""
    title: str
    updated: datetime
    content: str
    author: str
    link: str | None = None


def atom(name: str, title: str, updated: datetime, entries: Iterable[Entry]) -> bytes:
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=_urn(name), title=title, updated=updated.isoformat())
    for entry in entries:
        element = SubElement(feed, "entry")
        _add(element, id=_urn(f"{name}/{entry.name}"), title=entry.title)
        _add(element, updated=entry.updated.isoformat(), content=entry.content)
        _add(SubElement(element, "author"), name=entry.author)
        if link := web_url(entry.link or ""):
            SubElement(element, "link", href=link)
    indent(feed)
    return bytes(tostring(feed, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add(parent: Element, **children: str) -> None:
    for name, text in children.items():
        SubElement(parent, name).text = NOT_XML.sub("", text)


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, f"groundswell:{name}").urn

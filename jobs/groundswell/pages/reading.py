"""From a response's bytes to its content."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from itertools import count
from typing import Any

from lxml import etree, html
from resiliparse.parse.encoding import detect_encoding, map_encoding_to_html5

from groundswell.pages.content import Content
from groundswell.pages.language import detect_language
from groundswell.pages.main_text import main_text
from groundswell.pages.metadata import base_url, read_metadata
from groundswell.runtime.engines.processes import Result, submit_to
from groundswell.text.urls.web import web_url

HTML, PDF = "text/html", "application/pdf"
VAGUE_TYPES = ("", "application/octet-stream", "binary/octet-stream", "application/x-download")
READABLE_TYPES = (HTML, "application/xhtml+xml", PDF, "application/x-pdf", *VAGUE_TYPES)
MOST_TAGS, MOST_ATTRIBUTES = 500_000, 5_000
TOO_DEEP = "the page is nested too many levels deep"
CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE | re.ASCII)
# Browsers read on after these, and libxml2 does not.
EARLY_END = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)
# Starting the processes takes about as long as reading this many pages.
READ_IN_PLACE = 150
_n_read = count()


def declared_type(content_type: str) -> str:
    named = re.match(r"\s*([\w.+-]+/[\w.+-]+)", content_type, re.ASCII)
    return named[1].lower() if named else ""


def read_content(body: bytes, content_type: str, url: str) -> Content:
    """Reads HTML and PDF. Of anything else, only the type is told. A damaged body sets `error` and does not raise."""
    media_type = declared_type(content_type)
    if media_type not in READABLE_TYPES:
        return Content(media_type)
    if body[:1024].lstrip().startswith(b"%PDF-"):
        from groundswell.pages.pdf import read_pdf

        content = replace(read_pdf(body), media_type=PDF)
    elif "html" in media_type or re.search(rb"<(!doctype html|html|head|body)\b", body[:1024], re.IGNORECASE):
        if body.count(b"<") > MOST_TAGS:
            return Content(HTML, error=f"the page has more than {MOST_TAGS:,} tags")
        if _has_crowded_tag(body):
            return Content(HTML, error=f"a tag has more than {MOST_ATTRIBUTES:,} attributes")
        content = replace(_read_html(parse_html(body, content_type), url), media_type=HTML)
    else:
        return Content(PDF, error="the PDF is damaged") if "pdf" in media_type else Content(media_type or None)
    return replace(content, language=detect_language(f"{content.title or ''}\n{content.text or ''}"))


def parse_html(body: bytes, content_type: str = "") -> etree._Element:
    declared = CHARSET.search(content_type)
    encoding = (declared and map_encoding_to_html5(declared[1], False)) or detect_encoding(body, from_html_meta=True)
    markup = EARLY_END.sub(b"", body.decode(encoding or "utf-8", errors="replace").removeprefix("\ufeff").encode())
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: etree._Element | None = etree.fromstring(markup or b" ", parser)
    return parser.makeelement("html") if root is None else root


class _AttributeCounter:
    most = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.most = max(self.most, len(attributes))

    def close(self) -> int:
        return self.most


def _has_crowded_tag(body: bytes) -> bool:
    """A tree takes time by the square of a tag's attributes. Where a tag may be that long, they are counted first."""
    runs = (run.partition(b"<")[2] for run in body.split(b">", MOST_TAGS) if len(run) > MOST_ATTRIBUTES)
    if all(len(run.split(None, MOST_ATTRIBUTES)) <= MOST_ATTRIBUTES for run in runs):
        return False
    counter: Any = _AttributeCounter()
    etree.fromstring(body, etree.HTMLParser(target=counter, encoding="iso-8859-1", huge_tree=True))
    return bool(counter.most > MOST_ATTRIBUTES)


def _read_html(root: etree._Element, url: str) -> Content:
    metadata, base = read_metadata(root, url), base_url(root, url)
    try:
        lines, links = main_text(root, metadata.title)
    except RecursionError:
        return Content(error=TOO_DEEP)
    parser: Any = root.getroottree().parser
    if not lines and any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        return Content(error=TOO_DEEP)
    urls = dict.fromkeys(web_url(link, base) for link in links)
    return replace(
        metadata,
        text="\n".join(lines) or None,
        links=[link for link in urls if link and link != url] or None,
    )


def submit(workers: int | None, read: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """Spreads the reading of pages over processes, once there are enough of them."""
    return submit_to(workers if next(_n_read) >= READ_IN_PLACE else 1, read, *arguments)

"""What an HTML page declares about itself, in meta tags, JSON-LD and microdata."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from lxml.etree import _Element

from groundswell.pages.content import Content, tidied
from groundswell.text.dates import parse_date
from groundswell.text.urls.web import web_url

# Most trusted first. `ld:` marks JSON-LD, and `<name>` an element.
TITLES = ("og:title", "ld:headline", "twitter:title", "<title>", "<h1>")
AUTHORS = ("ld:author", "author", "article:author", "dc.creator", "parsely-author", "citation_author")
PUBLISHED = (
    *("article:published_time", "ld:datePublished", "datepublished", "og:article:published_time", "article:published"),
    *("pubdate", "publishdate", "publish-date", "publish_date", "parsely-pub-date", "sailthru.date"),
    *("dcterms.issued", "dc.date.issued", "citation_publication_date", "dcterms.created", "dc.date", "date", "<time>"),
)
MODIFIED = ("article:modified_time", "ld:dateModified", "datemodified", "og:updated_time", "dcterms.modified")
TAGS = ("article:tag", "news_keywords", "ld:keywords", "keywords")
MOST_KEYWORDS = 30
PAGE_TYPES = re.compile(r"Article|Posting|Report|WebPage")
TITLE_SEPARATOR = re.compile(r"\s+[-|–—:·•»]+\s+")
URL_DATE = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|$)")

Declared = defaultdict[str, list[str]]


def base_url(root: _Element, url: str) -> str:
    base = root.find("head/base[@href]")
    return url if base is None else web_url(base.get("href", ""), url) or url


def read_metadata(root: _Element, url: str) -> Content:
    declared = _declared(root)
    in_url = ["-".join(parts) for parts in URL_DATE.findall(url)]
    base = base_url(root, url)
    tags = next((declared[name] for name in TAGS if declared[name]), [])
    split_tags = dict.fromkeys(tag.strip() for listed in tags for tag in re.split("[,;，、]", listed) if tag.strip())
    return Content(
        title=_title(declared),
        author=next((name for name in _values(declared, AUTHORS) if not web_url(name)), None),
        published_at=_first_date([*_values(declared, PUBLISHED), *in_url]),
        modified_at=_first_date(_values(declared, MODIFIED)),
        canonical_url=next((web_url(link, base) for link in _values(declared, ("<canonical>", "og:url"))), None),
        tags=list(split_tags)[:MOST_KEYWORDS] or None,
    )


def _declared(root: _Element) -> Declared:
    declared: Declared = defaultdict(list)
    for name, value in _declarations(root):
        if value := tidied(value):
            declared[name].append(value)
    return declared


def _declarations(root: _Element) -> Iterator[tuple[str, str]]:
    for element in root.iter("meta", "link", "script", "time", "title", "h1"):
        if element.tag == "meta":
            for name in filter(None, map(element.get, ("property", "name", "itemprop"))):
                yield name.lower(), element.get("content", "")
        elif element.tag == "link":
            if "canonical" in element.get("rel", "").lower().split():
                yield "<canonical>", element.get("href", "")
        elif element.tag == "script":
            if "ld+json" in element.get("type", ""):
                yield from _linked_data(element.text or "")
        elif element.tag == "time":
            # A time outside the article is some other story's, or today's.
            is_own = element.get("pubdate") is not None or next(element.iterancestors("article"), None) is not None
            yield element.get("itemprop", "<time>" if is_own else "").lower(), element.get("datetime", "")
        elif next(element.iterancestors("svg"), None) is None:
            yield f"<{element.tag}>", "".join(map(str, islice(element.itertext(), 100)))


def _linked_data(script: str) -> Iterator[tuple[str, str]]:
    with suppress(ValueError, RecursionError):
        tops = [top for top in _listed(json.loads(script, strict=False)) if isinstance(top, dict)]
        for item in (item for top in tops for item in [top, *_listed(top.get("@graph"))]):
            if isinstance(item, dict) and PAGE_TYPES.search(str(item.get("@type"))):
                for name in ("headline", "author", "datePublished", "dateModified", "keywords"):
                    values = (
                        value.get("name") if isinstance(value, dict) else value for value in _listed(item.get(name))
                    )
                    yield from ((f"ld:{name}", html.unescape(value)) for value in values if isinstance(value, str))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _values(declared: Declared, names: tuple[str, ...]) -> list[str]:
    return [value for name in names for value in declared[name]]


def _first_date(texts: list[str]) -> datetime | None:
    return next(filter(None, map(parse_date, texts[:10])), None)


def _title(declared: Declared) -> str | None:
    """Without the site's name, where a heading or og:site_name shows which part that is."""
    sites = {name.casefold() for name in declared["og:site_name"]}
    titles = _values(declared, TITLES)
    title = next((title for title in titles if title.casefold() not in sites), titles[0] if titles else None)
    for separator in TITLE_SEPARATOR.finditer(title[:1000]) if title else ():
        before, after = separator.string[: separator.start()], separator.string[separator.end() :]
        if after.casefold() in sites or (before in declared["<h1>"] and len(before) > len(after)):
            return before
        if before.casefold() in sites:
            return after
    return title

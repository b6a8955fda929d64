"""The URL to hand a crawler for a link as it was posted."""

import re

from groundswell.text.urls.redirectors import target
from groundswell.text.urls.tracking import without_tracking
from groundswell.text.urls.web import web_url

ADDRESS_REVISION = 2
"""Raise it when links are cleaned or held differently, so that a run makes the lists of candidates again."""
MAX_LENGTH = 8_000
BARE_HOST = re.compile(r"(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?#]|$)")
AUTHORITY = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z0-9_-]+\.?(?::\d+)?|\[.*")
# Soft hyphens, zero-width spaces, direction marks and byte-order marks, which copying puts in and around a link.
INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
ESCAPED_INVISIBLE = re.compile(
    r"(?:%C2%A[0D]|%D8%9C|%E2%80%(?:8[B-F]|A[A-F])|%E2%81%A[0-9]|%EF%B(?:B%BF|8%8F|F%B[CD])){1,100}$"
)
# Scrapers leave out the space before a tweet's picture.
PICTURE = re.compile(r"(?<![=.])(?<!//)(?<!%2F)pic\.(?:twitter|x)\.com/")
TRACKED_PATH = re.compile(r";jsessionid=[^/;]*|&utm_\w+=.*", re.IGNORECASE)
# A tweet's text can run on after its link without a space, even into somebody's handle.
TWEETED = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
# Fragments by which a single-page site tells its pages apart.
ROUTE = re.compile(r"#!?/[!-~]+$|#![!-~]+$")


def crawl_url(link: str) -> str | None:
    """The absolute ASCII http(s) URL, or None if `link` is not one. Applying it twice changes nothing.

    Passwords, tracking parameters and redirectors that spell out their target go. Escapes and order stay.
    """
    # Taking one thing away may uncover another.
    while (url := _cleaned(link)) is not None:
        if inner := target(url.partition("://")[2]):
            url = _cleaned(inner) or url
        if url == link:
            break
        link = url
    return url


def _cleaned(link: str) -> str | None:
    if len(link) > MAX_LENGTH:
        return None
    link = _as_meant(link)
    if (url := web_url(f"http://{link}" if BARE_HOST.match(link) else link)) is None or len(url) > MAX_LENGTH:
        return None
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    authority = authority.rpartition("@")[2]
    if not AUTHORITY.fullmatch(authority):
        return None
    path, mark, query = path.partition("?")
    if "=" in path:
        path = TRACKED_PATH.sub("", path)
    if query and (kept := without_tracking(authority, path, query)) != query:
        mark, query = "?" if kept else "", kept
    url = f"{scheme}://{authority}/{path}{mark}{query}"
    if "%" in url[-3:] and (marks := ESCAPED_INVISIBLE.search(url)):
        url = url[: marks.start()]
    if tweeted := TWEETED.match(url):
        return tweeted[0]
    route = ROUTE.match(link, link.find("#")) if "#" in link else None
    return url + route[0] if route else url


def _as_meant(link: str) -> str:
    """Undoes what copying, scraping and HTML do to a link."""
    link = (link if link.isascii() else INVISIBLE.sub("", link)).strip().removeprefix("<").removesuffix(">")
    if "&amp;" in link:
        link = re.sub("&(?:amp;)+", "&", link)
    if "(" in link:
        # People write `bit(.)ly` to get past a forum's filter.
        link = re.sub(r"^(?:\w+://)?[^/?#]*", lambda start: re.sub(r"\((?:\.|dot)\)", ".", start[0]), link)
    if "pic." in link and (picture := PICTURE.search(link)) and "." in link[: picture.start()]:
        return link[: picture.start()]
    return link

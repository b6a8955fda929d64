"""Finds the pages inside an address: an archive's copy, a translation or a mirror shows another site's page.

Such an address is a page in its own right, so it is not replaced. What keeps the inner page out keeps it out too.
"""

import re
from urllib.parse import unquote

import polars as pl

from groundswell.text.urls.crawl import crawl_url

MOST_PAGES = 8
_SCHEME = r"https?(?::|%3A)"
_BARE = r"[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:[/:?%].*|$)"
_VIEWERS = r"archive\.(?:today|ph|is|li|md|vn|fo)|12ft\.io|r\.jina\.ai|outline\.com|(?:www\.)?removepaywalls?\.com"
_TWITTER = r"x\.com|(?:fx|vx)twitter\.com|fix(?:up|v)x\.com|twittpr\.com|xcancel\.com|twstalker\.com|nitter\.[^/]+"
# Each pattern, and the address of the page that it shows. A mirror has the paths of its original.
_COPIES = {
    rf"[^?]*?/({_SCHEME}.+)": r"\1",
    rf"[^?]*?/(?:(?:web|wayback)/(?:\d+\*?|\*)|\d{{14}})(?:[a-z]{{2}}_)?/({_BARE})": r"\1",
    rf"(?:web\.archive\.org/(?:web|save)|(?:{_VIEWERS})(?:/newest|/oldest|/latest)?)/({_BARE})": r"\1",
    r"webcache\.googleusercontent\.com/search\?(?:.*&)?q=cache(?::|%3A)(?:[\w-]{12}(?::|%3A))?([^&+]+).*": r"\1",
    rf"(?:translate\.[^/]+|{_VIEWERS})/[^?]*\?(?:.*&)?(?:u|q|url)=([^&]+).*": r"\1",
    rf"(?:[^/]+\.)?(?:{_TWITTER})/(.+)": r"https://twitter.com/\1",
    r"(?:[^/]+\.)?(?:dd|kk)instagram\.com/(.+)": r"https://www.instagram.com/\1",
    r"[^/]+/(\w+/status/\d{15,}.*)": r"https://twitter.com/\1",
    r"[^/]+/(profile/(?:did:[^/]+.*|[^/]+\.bsky\.social.*|[^/]+\.[^/]+/post/.+))": r"https://bsky.app/\1",
    r"[^/]+/(?:ap/|.*at:/+)(did:[^/]+)/app\.bsky\.feed\.post/(\w+).*": r"https://bsky.app/profile/\1/post/\2",
    r"[^/]+/(?:ap/|.*at:/+)(did:[^/]+).*": r"https://bsky.app/profile/\1",
    r"(?:[^/]+\.reddit\.com|(?:redlib|libreddit|teddit)\.[^/]+|(?:rx|vxre)ddit\.com)/(.+)": r"https://reddit.com/\1",
    r"[^/]+/([\w.-]+\.[a-z]{2,}/@.+)": r"https://\1",
    r"([^/]+)/(?:deck|web)/(@.+)": r"https://\1/\2",
}
COPIES = [(re.compile(pattern, re.IGNORECASE), original) for pattern, original in _COPIES.items()]
TRANSLATED = re.compile(r"([\w-]+)\.translate\.goog/([^?]*)\??(.*)")
PARAMETER = re.compile(rf"[?&][^&=]*=({_SCHEME}[^&]+)", re.IGNORECASE)
# Quick to test for a whole column, and true of every address that has a page inside.
MAY_WRAP = (
    r"(?i)://.*(?:https?(?::|%3A)|/web/|/wayback/|/deck/|/[0-9]{14}|/status/|/profile/|did:|/@)"
    rf"|://(?:[^/]+\.)?(?:{_VIEWERS}|{_TWITTER}|[^/]*(?:translate|ddit|redlib|instagram|urldefense|google|amp|archive|bing))"
)
ORIGINALS = r"^https?://(?:www\.)?(?:twitter\.com|bsky\.app|reddit\.com|instagram\.com)/[^?]*$"


def original(url: str) -> str | None:
    """The crawl URL of the page that this one is a copy of, if its address tells."""
    address = url.partition("://")[2]
    if found := TRANSLATED.fullmatch(address):
        host = "-".join(part.replace("-", ".") for part in found[1].split("--"))
        query = "&".join(part for part in found[3].split("&") if not part.startswith("_x_tr_"))
        return crawl_url(f"https://{host}/{found[2]}{'?' * bool(query)}{query}")
    for pattern, template in COPIES:
        if found := pattern.fullmatch(address):
            link = found.expand(template)
            page = crawl_url(link if "/" in link and "%" not in link[:6] else unquote(link))
            return page if page != url else None
    return None


def inner_pages(url: str) -> list[str]:
    """The crawl URLs of the pages that an address leads to, copies or names in a parameter, outermost first."""
    pages = [url]
    for page in pages:
        inner = (crawl_url(page), original(page), *(crawl_url(unquote(link)) for link in PARAMETER.findall(page)))
        pages += [link for link in dict.fromkeys(inner) if link and link not in pages][: MOST_PAGES - len(pages)]
    return pages[1:]


def unwrapped(urls: pl.Series) -> pl.DataFrame:
    """A row for each distinct `url` and each `inner` page of it."""
    wrappers = urls.filter(urls.str.contains(MAY_WRAP) & ~urls.str.contains(ORIGINALS)).unique()
    rows = [(url, inner) for url in wrappers for inner in inner_pages(url)]
    return pl.DataFrame(rows, {"url": pl.String, "inner": pl.String}, orient="row")

"""The key under which spellings of one page are the same. It is not an address, and is never exported."""

import re
from string import ascii_letters, digits

from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.social import social_post

UNRESERVED = frozenset(f"{ascii_letters}{digits}-._~")
ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
MIRROR_PREFIX = re.compile(r"^(?:www\d?|m|mobile|amp)\.(?=[^.]+\.)")
# `/amp` alone may be a page about something else.
VIEW_SUFFIX = re.compile(r"(?:(?<=[^/])/amp/?|/index\.(?:html?|php)|/)$")
AMP_PARAMETERS = frozenset({"amp", "amp=", "amp=1", "amp=true", "_amp=true", "outputType=amp", "format=amp"})
VIDEO = re.compile(r"(?:youtu\.be/|youtube\.com/(?:shorts/|live/|watch\?(?:.*&)?v=))([\w-]{11})(?![\w-])")


def url_key(url: str) -> str:
    """For a crawl URL. It ignores the scheme, `www.`, mobile and AMP views, a last slash and the parameters' order."""
    if "/status" in url and (post := social_post(url)) and post.platform == "twitter":
        return f"twitter.com/status/{post.id}"
    page, mark, route = ESCAPE.sub(_plain_escape, url.partition("://")[2]).partition("#")
    page, _, query = page.partition("?")
    host, slash, path = page.partition("/")
    page = MIRROR_PREFIX.sub("", host.removesuffix(".")) + VIEW_SUFFIX.sub("", slash + path)
    # A repeated parameter's values keep their order, which a site may read.
    parameters = sorted((part for part in query.split("&") if part and part not in AMP_PARAMETERS), key=_name)
    key = f"{page}?{'&'.join(parameters)}" if parameters else page
    if video := VIDEO.match(key):
        return f"youtube.com/watch?v={video[1]}"
    return f"{key}{mark}{route}"


def current_key(stored_url: str) -> str:
    """For a URL from a table, which an earlier release may have left with tracking parameters."""
    return url_key((crawl_url(stored_url) if "?" in stored_url else None) or stored_url)


def _name(parameter: str) -> str:
    return parameter.partition("=")[0]


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in UNRESERVED else escape[0].upper()

"""Reads the target out of a link that only passes a reader on: click counters, mail scanners and aggregators."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable
from string import ascii_lowercase, ascii_uppercase, digits
from urllib.parse import unquote

# There are too many redirectors to list. They are known by a host or a last step that says what they do.
_HOSTS = r"(?:[^/]*\.)?(?:l|lm|out|away|exit|clicks?|links?|redirect|linkprotect|safelinks\.protection)\.[^/.]+\.[^/]+"
_STEPS = r"url|redir(?:ect)?|away|out(?:going|bound)?|leave|exit|(?:api)?click|go(?:to)?|l|linkfilter|safelinks"
_HTTP = r"https?(?::|%3A)"
_TARGET = rf"\?(?:.*?&)??(?:url|u|q|a|z|to|target|dest|destination|redirect|link|uddg)=({_HTTP}[^&]+).*"
BASE64 = ascii_uppercase + ascii_lowercase + digits + "-_"


def _decoded(text: str) -> bytes:
    return urlsafe_b64decode(f"{text}==") if len(text) % 4 != 1 else b""


def _unquoted(found: re.Match[str]) -> str:
    return unquote(found[1])


def _escaped(found: re.Match[str]) -> str:
    """A target that was written plainly still has its own escapes."""
    return found[1] if "://" in found[1][:8] else unquote(found[1])


def _amp_cache(found: re.Match[str]) -> str:
    path, *escaped_query = re.split("%3[Ff]", found[2], maxsplit=1)
    query = "&".join(filter(None, [*map(unquote, escaped_query), found[3]]))
    return f"{'https' if found[1] else 'http'}://{path}{'?' * bool(query)}{query}"


def _google_news(found: re.Match[str]) -> str:
    """The id is a protocol buffer, whose field 4 is the address. Newer ids hold a token there instead."""
    field = re.match(rb'\x08\x13"([\x80-\xff]?)([\x00-\x7f])(.*)', _decoded(found[1]), re.DOTALL)
    if not field:
        return ""
    length = (field[2][0] << 7) + field[1][0] - 128 if field[1] else field[2][0]
    return field[3][:length].decode(errors="replace") if len(field[3]) >= length else ""


def _url_defense_v2(found: re.Match[str]) -> str:
    return unquote(found[1].replace("-", "%").replace("_", "/"))


def _url_defense_v3(found: re.Match[str]) -> str:
    """`*` stands for one character of a list that follows the address, and `**A` for two, `**B` for three..."""
    hidden = iter(_decoded(found[2]).decode(errors="replace"))

    def restored(stars: re.Match[str]) -> str:
        return "".join(next(hidden, "") for _ in range(BASE64.index(stars[1]) + 2 if stars[1] else 1))

    return re.sub(r"\*(?:\*([\w-]))?", restored, found[1])


_READERS: dict[str, Callable[[re.Match[str]], str]] = {
    r"urldefense(?:\.proofpoint)?\.(?:com|us)/v3/__(.+?)__;([\w-]*).*": _url_defense_v3,
    r"urldefense(?:\.proofpoint)?\.(?:com|us)/v2/url\?(?:.*&)?u=([^&]+).*": _url_defense_v2,
    r"(?:www\.google\.[a-z.]{2,6}/amp|[\w-]+\.cdn\.ampproject\.org/[cv])/(s/)?([^?]+)\??(.*)": _amp_cache,
    r"news\.google\.com/(?:__i/rss/rd/articles|rss/articles|articles|read)/([\w-]+).*": _google_news,
    r"(?:www\.)?bing\.com/ck/a\?(?:.*&)?u=a1([\w-]+).*": lambda found: _decoded(found[1]).decode(errors="replace"),
    r"[\w.]+\.yahoo\.com/[^?]*/RU=([^/]+)/.*": _escaped,
    rf"(?:[\w.]+\.yahoo\.com/[^?]*?/\*\*?|(?:href\.li|anonym\.to)/\?)({_HTTP}.+)": _escaped,
    rf"[\w.-]+/C?L0/({_HTTP}[^/]+)/\d+/.*": _unquoted,
    rf"{_HOSTS}/[^?]*{_TARGET}": _unquoted,
    rf"[^?]*/(?:{_STEPS})(?:\.\w+|/)?{_TARGET}": _unquoted,
}
READERS = [(re.compile(pattern, re.IGNORECASE | re.ASCII), read) for pattern, read in _READERS.items()]
MARKS = re.compile(r"http|urldefense|google\.|ampproject|bing\.com")
"""What each of those addresses has, so that all others are passed over quickly."""


def target(address: str) -> str | None:
    """Where a URL, given without its scheme, sends a browser, if it spells that out."""
    if MARKS.search(address):
        for pattern, read in READERS:
            if (found := pattern.fullmatch(address)) and (link := read(found)).lower().startswith(("http:", "https:")):
                return link
    return None

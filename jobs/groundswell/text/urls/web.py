"""Reads a link as a browser does."""

import re

import ada_url

# Most links are already written as a browser would write them, and parsing them costs ten times more than this.
PLAIN = re.compile(r"https?://(?:(?!xn--)[a-z0-9-]+\.)+[a-z]+(?:/(?!\.)[\w.~,=+-]*)+(?:\?[\w.~,=+&%/:-]*)?", re.ASCII)


def web_url(link: str, base: str | None = None) -> str | None:
    """The absolute ASCII http(s) URL that `link` means, without its fragment, or None. Escapes stay as they are."""
    if PLAIN.fullmatch(link):
        return link
    try:
        url = ada_url.join_url(base, link) if base else ada_url.normalize_url(link)
    except ValueError:
        return None
    return url.partition("#")[0] if url.startswith(("http://", "https://")) else None

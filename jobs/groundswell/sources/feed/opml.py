"""The feeds in a feed reader's OPML export."""

from pathlib import Path

from groundswell.errors import InputError
from groundswell.sources.records.markup import Parser

LARGEST_FILE = 10_000_000


class _Outlines(Parser):
    """Exports often have a bare `&` in a title, which an XML parser would refuse."""

    def __init__(self) -> None:
        super().__init__()
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "outline" and (url := (dict(attrs).get("xmlurl") or "").strip()):
            self.urls.append(url)


def feed_urls(file: Path) -> list[str]:
    """At any depth of folders, each once."""
    if file.stat().st_size > LARGEST_FILE:
        raise InputError(f"{file} is larger than {LARGEST_FILE // 10**6} MB, which no list of feeds is.")
    outlines = _Outlines()
    try:
        outlines.feed(file.read_text(encoding="utf-8", errors="replace"))
    except ValueError:
        raise InputError(f"{file} has a character reference that stands for no character.") from None
    urls = (url.replace("feed://", "http://", 1).removeprefix("feed:") for url in outlines.urls)
    if web := [url for url in dict.fromkeys(urls) if url.lower().startswith(("http://", "https://"))]:
        return web
    raise InputError(f"{file} names no feed. An OPML file in UTF-8 has an <outline xmlUrl=...> for each.")

"""Holds a capture against the text that the lake has of the same page, which tells a stub in any language."""

import html
import re
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from groundswell.curation.archives.answers import page_key
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.stages.collections.links.texts import titled
from groundswell.stages.collections.links.verdicts import NOT_FOUND
from groundswell.stages.collections.links.visits import Visit
from groundswell.stages.collections.links.walls import TITLE as WALL_TITLE

N_SAMPLES, SAMPLE_CHARACTERS = 20, 24
FEWEST_CHARACTERS = 3 * SAMPLE_CHARACTERS
# Of the samples, or of the length.
ENOUGH = 0.6
UNSEEN = re.compile(r"<(script|style|template)\b.*?(?:</\1|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)


class KnownText(NamedTuple):
    """White space is left out throughout, since it depends on the markup."""

    title: str | None
    length: int
    samples: list[str]
    """Evenly spread, so that the opening lines which a paywall shows are not enough."""

    def is_shown_by(self, body: bytes) -> bool:
        """Quick, and right when it says yes."""
        return self._is_in(html.unescape(UNSEEN.sub("", body.decode(errors="replace"))))

    def is_missing_from(self, page: Visit) -> bool:
        """A page that was rewritten, as a live report or a front page is, has other words but not far fewer."""
        if self._is_in(text := page.text or ""):
            return False
        return len(_closed_up(text)) < ENOUGH * self.length or (page.is_short and page.title != self.title)

    def _is_in(self, text: str) -> bool:
        text = _closed_up(text)
        return sum(sample in text for sample in self.samples) >= ENOUGH * len(self.samples)


Wanted = dict[str, KnownText | None]
"""The keys of the pages whose bodies are examined."""


def wanted_pages(lake: Lake, urls: Collection[str]) -> Wanted:
    """Of a page's versions the longest stands for it, since Groundswell may have met the paywall too."""
    asked, text, length = pl.Series(list(urls), dtype=pl.String).implode(), pl.col("text"), pl.col("length")
    pages = StoreTable(lake, "pages").scan().filter(status=200)
    pages = pages.filter(pl.col("url").is_in(asked) | pl.col("final_url").is_in(asked))
    pages = pages.with_columns(text.str.replace_all(r"\s+", "")).with_columns(length=text.str.len_chars())
    starts = ((length.cast(pl.Int64) - SAMPLE_CHARACTERS) * place // (N_SAMPLES - 1) for place in range(N_SAMPLES))
    samples = pl.concat_list(text.str.slice(start, SAMPLE_CHARACTERS) for start in starts)
    versions = pages.filter(length >= FEWEST_CHARACTERS).select("url", "final_url", "title", length, samples)
    wanted: Wanted = dict.fromkeys(page_key(url) or url for url in urls)
    for url, final_url, *known in versions.collect(engine="streaming").sort("length", "text").iter_rows():
        if not (titled(known[0], WALL_TITLE) or titled(known[0], NOT_FOUND)):
            wanted |= dict.fromkeys((page_key(each) or each for each in (url, final_url or url)), KnownText(*known))
    return wanted


def _closed_up(text: str) -> str:
    return "".join(text.split())

"""Rows of GDELT's Global Knowledge Graph 2.1. It has no article text: a post is a title and what the article names."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress

from groundswell.sources.records.documents import BLANK, Lines
from groundswell.sources.records.harvest import Basket, Harvest, Post, seconds
from groundswell.sources.records.markup import web_links

N_COLUMNS = 27
RECORD_ID, DATE, COLLECTION, OUTLET, DOCUMENT = range(5)
THEMES, LOCATIONS, PERSONS, ORGANISATIONS, EXTRAS = 8, 10, 12, 14, 26
WEB = "1"
EXTRA = re.compile(r"<(PAGE_[A-Z]+)>((?:[^<]++|<(?!/?PAGE_))*+)</\1>")


def harvest(lines: Lines) -> Harvest:
    basket = Basket()
    return basket.take(_rows(lines, basket), _take).harvest()


def stamp_seconds(stamp: str) -> float:
    """`YYYYMMDDHHMMSS` in UTC."""
    return seconds(f"{stamp[:8]}T{stamp[8:]}")


def _rows(lines: Lines, basket: Basket) -> Iterator[list[str]]:
    for basket.line, line in lines:
        row = line.decode(errors="replace").rstrip("\r\n").split("\t")
        if len(row) == N_COLUMNS:
            yield row
        else:
            basket.reject("wrong number of columns" if line.strip() else BLANK, f"{len(row)}, not {N_COLUMNS}")


def _take(row: list[str], basket: Basket) -> None:
    extras = dict(EXTRA.findall(row[EXTRAS]))
    created_at = stamp_seconds(row[DATE])
    # The row's date is when GDELT saw the article, so the page's own claim counts only if it is no later.
    with suppress(ValueError):
        created_at = min(created_at, stamp_seconds(extras.get("PAGE_PRECISEPUBTIMESTAMP", "")))
    places = [place.split("#")[1].partition(",")[0] for place in row[LOCATIONS].split(";") if "#" in place]
    # TAX_ themes list every occupation, language and disease that is mentioned, and would drown the rest.
    themes = [theme for theme in _names(row[THEMES]) if not theme.startswith("TAX_")]
    post = Post(
        source=row[OUTLET] or "gdelt",
        id=row[RECORD_ID],
        created_at=created_at,
        title=html.unescape(extras.get("PAGE_TITLE", "")).strip() or None,
        author=html.unescape(extras.get("PAGE_AUTHORS", "")) or None,
        url=row[DOCUMENT] if row[COLLECTION] == WEB else None,
        tags=list(dict.fromkeys(filter(None, [*_names(row[PERSONS]), *_names(row[ORGANISATIONS]), *places, *themes]))),
        links=web_links(re.split(";(?=https?://)", extras.get("PAGE_LINKS", ""))),
    )
    basket.add(post)


def _names(field: str) -> list[str]:
    """Each entry ends in its offset in the article."""
    return [entry.rpartition(",")[0] for entry in field.split(";")]

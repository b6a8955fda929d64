"""Reads the references of an article that MediaWiki has rendered."""

import re

from groundswell.pages.content import tidied
from groundswell.pages.reading import parse_html
from groundswell.text.urls.web import web_url

# Citation templates add links to a saved copy and to catalogue entries beside the source itself.
SAVED_COPY = re.compile(
    r"https?://(?:web\.archive\.org/web|archive\.(?:today|is|ph)|(?:www\.)?webcitation\.org|ghostarchive\.org)/"
)
CATALOGUE = re.compile(r"https?://(?:[\w-]+\.)*(?:worldcat\.org|wikipedia\.org|wikidata\.org|portal\.issn\.org)/")
LONGEST_NOTE = 300


def references(html: str) -> dict[str, str]:
    """Each cited link, in order, with the words of its note. Other external links are not references."""
    found: dict[str, str] = {}
    for note in parse_html(html.encode(), "text/html; charset=utf-8").iter("li"):
        if note.get("id", "").startswith("cite_note-"):
            anchors = (anchor for anchor in note.iter("a") if "external" in anchor.get("class", "").split())
            links = [link for anchor in anchors if (link := web_url(anchor.get("href", ""), "https://wiki.invalid/"))]
            links = [link for link in links if not CATALOGUE.match(link)]
            body = next((span for span in note.iter("span") if "reference-text" in span.get("class", "")), note)
            for style in body.iter("style"):
                style.text = None
            for link in [link for link in links if not SAVED_COPY.match(link)] or links:
                found.setdefault(link, tidied("".join(map(str, body.itertext())))[:LONGEST_NOTE])
    return found

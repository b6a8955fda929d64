"""What the simulated services answer with."""

import json
from dataclasses import dataclass, field
from html import escape

NOTICE = "Simulated by the Groundswell demo. Nothing here is real."
Query = dict[str, list[str]]


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    media_type: str = "text/html"


def as_json(value: object, status: int = 200) -> Reply:
    return Reply(json.dumps(value), status, media_type="application/json")


def as_html(title: str, markup: str, status: int = 200, head: str = "") -> Reply:
    return Reply(
        f'<!doctype html><html lang="en"><head><title>{escape(title)}</title>{head}</head><body>'
        f"<article><h1>{escape(title)}</h1>{markup}</article><footer>{NOTICE}</footer></body></html>",
        status,
    )


def redirect(url: str, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": url})


def anchor(url: str, text: str) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>'


def has_words(text: str, query: str) -> bool:
    return all(word in text.lower() for word in query.lower().split())


NOT_FOUND = as_html("Page not found", "", 404)

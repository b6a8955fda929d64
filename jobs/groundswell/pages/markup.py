"""Reads from a page's markup what `pages` does not keep: where it leads on, and the accounts that it links to."""

import re

from groundswell.pages.reading import parse_html
from groundswell.pages.scripts import script_target
from groundswell.text.urls.post_links import account
from groundswell.text.urls.web import web_url

REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.+))", re.IGNORECASE)
LONGEST_DELAY_SECONDS = 15
HEAD_BYTES = 1 << 16


def refresh_url(body: bytes, content_type: str, header: str, url: str) -> str | None:
    """Where a Refresh header, a meta element or a script soon sends a browser."""
    orders, head = [header], body[:HEAD_BYTES]
    if b"refresh" in head.lower():
        elements = parse_html(head, content_type).iter("meta")
        orders += [meta.get("content", "") for meta in elements if meta.get("http-equiv", "").lower() == "refresh"]
    for order in filter(None, map(REFRESH.match, orders)):
        if int(order[1]) <= LONGEST_DELAY_SECONDS and (target := order[2] or order[3] or order[4]):
            return web_url(target, url)
    if b"location" in head and "html" in content_type.lower():
        root = parse_html(head, content_type)
        scripts = [*(script.text for script in root.iter("script")), *(tag.get("onload") for tag in root.iter("body"))]
        targets = (script_target(script, LONGEST_DELAY_SECONDS) for script in scripts if script)
        return next((web_url(target, url) for target in targets if target), None)
    return None


def linked_accounts(body: bytes, content_type: str, url: str) -> list[str]:
    """The social accounts that a page links to anywhere, its footer included, or names as its own."""
    root = parse_html(body, content_type)
    links = (web_url(element.get("href", ""), url) for element in root.iter("a", "link"))
    named = (meta.get("content", "") for meta in root.iter("meta") if meta.get("name") == "twitter:site")
    found = {*(account(link) for link in links if link), *(name.lower().removeprefix("@") for name in named)}
    return sorted(filter(None, found))

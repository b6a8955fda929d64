"""Reads from a page's markup what `pages` does not keep: where it leads on, and the accounts that it links to."""

import re

from groundswell.pages.reading import parse_html
from groundswell.text.urls.post_links import account
from groundswell.text.urls.web import web_url

REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.+))", re.IGNORECASE)
LONGEST_DELAY_SECONDS = 15
HEAD_BYTES = 1 << 16
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`$]*+`"""
_LOCATION = r"(?<![\w.$])(?<!var )(?<!let )(?<!const )(?:(?:window|document|top|self|parent)\.){0,2}location"
TOKEN = re.compile(
    rf"{_LOCATION}(?:\.(?:replace|assign)\s*+\(|(?:\.href)?\s*+=)\s*+(?P<target>{_STRING}|\w++)(?!\s*[+.(\[?|&])"
    rf"|(?<![\w.])(?P<name>\w++)\s*+=\s*+(?P<value>{_STRING})(?!\s*[+.])"
    rf"|{_STRING}|[\"'].*|//.*|/\*(?s:.*?)(?:\*/|\Z)|(?P<mark>[{{}};])|\w+|\S"
)
CONDITION = re.compile(r"(?<!\w)(?:if|else|switch|case|catch|for|while)(?!\w)|\?|& &|\| \|")
FUNCTION = re.compile(r"(?<!\w)function(?!\w)|= >")
# A function that runs by itself, and not when the reader does something.
AT_ONCE = re.compile(r"""setTimeout|onload|ready|["'](?:load|DOMContentLoaded)["']|^(?:[!$] )?\( |^! """)
DELAY = re.compile(r"[,*]\s*(\d{1,9}(?:e\d)?)(?:\s*\*\s*(\d{1,9}))?\s*\)")
ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2})|(.))")
MOST_WORDS = 100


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
        targets = (_script_target(script) for script in scripts if script)
        return next((web_url(target, url) for target in targets if target), None)
    return None


def linked_accounts(body: bytes, content_type: str, url: str) -> list[str]:
    """The social accounts that a page links to anywhere, its footer included, or names as its own."""
    root = parse_html(body, content_type)
    links = (web_url(element.get("href", ""), url) for element in root.iter("a", "link"))
    named = (meta.get("content", "") for meta in root.iter("meta") if meta.get("name") == "twitter:site")
    found = {*(account(link) for link in links if link), *(name.lower().removeprefix("@") for name in named)}
    return sorted(filter(None, found))


def _script_target(script: str) -> str | None:
    """Where it sends every visitor, read without running it. An address for phones or old browsers does not count."""
    strings: dict[str, str] = {}
    # The words so far of the current statement, and of each statement that encloses it.
    statements: list[list[str]] = [[]]
    for token in TOKEN.finditer(script) if "location" in script else ():
        if token["target"]:
            target = strings.get(token["target"], token["target"])
            if target[0] in "\"'`" and all(_always_runs(words) for words in statements):
                is_timed = any("setTimeout" in words for words in statements)
                is_soon = not is_timed or _delay_seconds(script[token.end() :]) <= LONGEST_DELAY_SECONDS
                return ESCAPE.sub(_unescaped, target[1:-1]) if is_soon else None
        elif token["name"]:
            is_certain = token["name"] not in strings and all(_always_runs(words) for words in statements)
            strings[token["name"]] = token["value"] if is_certain else "unknown"
        elif token["mark"] == "{":
            if len(statements) > MOST_WORDS:
                return None
            statements.append([])
        elif token["mark"]:
            if token["mark"] == "}" and len(statements) > 1:
                statements.pop()
            statements[-1].clear()
        elif not token[0].startswith(("//", "/*")):
            statements[-1].append(token[0])
    return None


def _always_runs(words: list[str]) -> bool:
    if len(words) > MOST_WORDS:
        return False
    code = " ".join(words)
    return not CONDITION.search(code) and (not FUNCTION.search(code) or AT_ONCE.search(code) is not None)


def _delay_seconds(rest: str) -> float:
    delay = DELAY.search(rest)
    return float(delay[1]) * float(delay[2] or 1) / 1000 if delay else 0


def _unescaped(escape: re.Match[str]) -> str:
    return escape[3] or chr(int(escape[1] or escape[2], 16))

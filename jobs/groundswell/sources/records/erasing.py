"""Takes chosen posts and profiles out of a service's answer, so that the rest reads as it did before."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from groundswell.errors import InputError
from groundswell.lake.posts import STAND_IN
from groundswell.sources.records import bluesky, gdelt, hackernews, mastodon, reddit
from groundswell.sources.records.documents import Object, parsed
from groundswell.sources.records.feeds import read_feed
from groundswell.sources.records.harvest import MALFORMED, Harvest


class Subject(NamedTuple):
    """A post, an account or a page that an answer tells of."""

    source: str | None = None
    id: str | None = None
    author: str | None = None
    url: str | None = None


SUBJECTS = pl.Schema(dict.fromkeys(Subject._fields, pl.String))
IsErased = Callable[[Subject], bool]
Read = Callable[[bytes], Harvest]

# Other people's posts that a record holds: the one it boosts, and its replies.
OTHERS = ("reblog", "replies")
# A comment repeats these fields of its thread's first post.
ECHOES = {
    "story_id": (hackernews.SOURCE, ("story_title", "story_url")),
    "link_id": (reddit.SOURCE, ("link_title", "link_author", "link_url", "link_permalink")),
}
FEED_ITEM = re.compile(rb"<((?:\w+:)?(?:item|entry))[\s>](?:<!\[CDATA\[.*?\]\]>|.)*?</\1\s*>", re.DOTALL)
EMPTY_FEED = b'<rss version="2.0"><channel></channel></rss>'


def subjects_in(body: bytes, read: Read | None = None) -> list[Subject]:
    """`read` is the mapping of a source that is not built in."""
    found: list[Subject] = []

    def note(subject: Subject) -> bool:
        found.append(subject)
        return False

    without(body, note)
    return found + (_posts(read, body) if read else [])


def without(body: bytes, is_erased: IsErased) -> bytes:
    """The body itself, if nothing in it is erased or its form is unknown."""
    start = body[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    if body.startswith(b"PK"):
        return _zip_without(body, is_erased)
    if start.startswith(b"<"):
        return _feed_without(body, is_erased, _xml_without)
    if start.startswith(b"{") and b"jsonfeed.org" in body[:2000] and _posts(_read_feed, body):
        return _feed_without(body, is_erased, _json_feed_without)
    return _json_without(body, lambda node: any(map(is_erased, _subjects(node))), is_erased)


def checked_without(body: bytes, is_erased: IsErased, read: Read | None) -> bytes | None:
    """With a source's own mapping, also drops the JSON objects that hold an erased id. None if that is not enough."""
    body = without(body, is_erased)
    if read is None or not (ids := {post.id for post in filter(is_erased, _posts(read, body))}):
        return body

    def holds_id(node: Object) -> bool:
        return any(str(value) in ids for key, value in node.items() if key.lower() in ("id", "uri", "url", "guid"))

    body = _json_without(body, holds_id, is_erased, leaves_marker=False)
    with suppress(*MALFORMED, InputError):
        if not any(map(is_erased, _subjects_of(read(body)))):
            return body
    return None


def _json_without(
    body: bytes, goes: Callable[[Object], bool], is_erased: IsErased, *, leaves_marker: bool = True
) -> bytes:
    """One document, or one to a line."""

    def kept(node: Any) -> Any:
        if isinstance(node, list):
            return [kept(child) for child in node if leaves_marker or not (isinstance(child, dict) and goes(child))]
        if not isinstance(node, dict):
            return node
        if _is_reference(node) and is_erased(Subject(id=node["uri"])):
            return {"uri": STAND_IN}
        if goes(node):
            return {"withheld": True} | {key: kept(node[key]) for key in OTHERS if isinstance(node.get(key), dict)}
        echoes = _echoes(node, is_erased)
        return {key: kept(child) for key, child in node.items() if key not in echoes}

    def document_without(text: bytes) -> bytes:
        document = parsed(text)
        if (rest := kept(document)) == document:
            return text
        is_row = isinstance(document, dict) and _is_row(document)
        return b"" if is_row else json.dumps(rest, ensure_ascii=False, separators=(",", ":")).encode()

    def line_without(line: bytes) -> bytes:
        with suppress(ValueError, RecursionError):
            return document_without(line)
        return line

    try:
        return document_without(body)
    except (ValueError, RecursionError):
        return b"\n".join(map(line_without, body.split(b"\n")))


def _subjects(node: Object) -> list[Subject]:
    """What one JSON object is, whichever service wrote it."""
    if mastodon.is_status(node):
        return [Subject(mastodon.SOURCE, _text(node.get("uri")), _account_name(node["account"]))]
    if "acct" in node and "followers_count" in node:
        return [Subject(mastodon.SOURCE, author=_account_name(node))]
    if ("record" in node or "value" in node) and f"/{bluesky.POST}/" in (uri := str(node.get("uri"))):
        return [Subject(bluesky.SOURCE, uri, uri.removeprefix("at://").partition("/")[0])]
    if did := _text(node.get("did")):
        commit = node["commit"] if isinstance(node.get("commit"), dict) else node
        if "rkey" in commit:
            return [Subject(bluesky.SOURCE, f"at://{did}/{commit.get('collection')}/{commit['rkey']}", did)]
        return [Subject(bluesky.SOURCE, author=did)] if "handle" in node or "labels" in node else []
    author = _text(node.get("author"))
    if reddit.is_thing(node):
        return [Subject(reddit.SOURCE, f"{'t1' if node.get('title') is None else 't3'}_{node.get('id')}", author)]
    if "objectID" in node:
        return [Subject(hackernews.SOURCE, str(node["objectID"]), author)]
    if _is_row(node):
        return [Subject(_text(node["source"]), _text(node["id"]), author)]
    # A web search's result quotes the page that it found.
    return [Subject(url=_text(node["url"]))] if "url" in node and "content" in node else []


def _is_reference(node: Object) -> bool:
    """Whether it only points to a Bluesky post, as a reply or a quote does. With no source, a deletion leaves it."""
    return str(node.get("uri")).startswith("at://") and "record" not in node and "value" not in node


def _is_row(node: Object) -> bool:
    """Whether it is a row of `posts`, as CC-NEWS pages hold them."""
    return "source" in node and "id" in node and "created_at" in node and "links" in node


def _echoes(node: Object, is_erased: IsErased) -> Iterable[str]:
    for key, (source, fields) in ECHOES.items():
        if node.get(key) and is_erased(Subject(source, str(node[key]), _text(node.get("link_author")))):
            return fields
    return ()


def _account_name(account: Any) -> str | None:
    with suppress(*MALFORMED):
        return mastodon.Account(account["acct"], url=account.get("url")).name
    return None


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _feed_without(body: bytes, is_erased: IsErased, cut: Callable[[bytes, Callable[[bytes], bool]], bytes]) -> bytes:
    """Ids and authors are the mapping's to tell, so each item is read as a feed of its own."""

    def is_tainted(feed: bytes) -> bool:
        return bool(list(filter(is_erased, _posts(_read_feed, feed))))

    if not is_tainted(body):
        return body
    rest = cut(body, is_tainted)
    return EMPTY_FEED if is_tainted(rest) or not _posts(_read_feed, rest) else rest


def _xml_without(body: bytes, is_tainted: Callable[[bytes], bool]) -> bytes:
    if not (items := list(FEED_ITEM.finditer(body))):
        return body
    head, tail = body[: items[0].start()], body[items[-1].end() :]
    return FEED_ITEM.sub(lambda item: b"" if is_tainted(head + item[0] + tail) else item[0], body)


def _json_feed_without(body: bytes, is_tainted: Callable[[bytes], bool]) -> bytes:
    feed = parsed(body.removeprefix(b"\xef\xbb\xbf"))

    def having(items: list[Any]) -> bytes:
        return json.dumps(feed | {"items": items}, ensure_ascii=False, separators=(",", ":")).encode()

    return having([item for item in feed["items"] if not is_tainted(having([item]))])


def _zip_without(body: bytes, is_erased: IsErased) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            name, lines = archive.namelist()[0], archive.read(archive.namelist()[0]).split(b"\n")
    except (zipfile.BadZipFile, IndexError):
        return body
    rows = gdelt.harvest(enumerate(lines))
    erased = {line for line, post in zip(rows.posts["line"], _subjects_of(rows), strict=True) if is_erased(post)}
    if not erased:
        return body
    with zipfile.ZipFile(rest := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr(name, b"\n".join(line for number, line in enumerate(lines) if number not in erased))
    return rest.getvalue()


def _read_feed(body: bytes) -> Harvest:
    return read_feed(body).harvest


def _posts(read: Read, body: bytes) -> list[Subject]:
    with suppress(*MALFORMED, InputError):
        return _subjects_of(read(body))
    return []


def _subjects_of(harvest: Harvest) -> list[Subject]:
    return [Subject(post["source"], post["id"], post.get("author")) for post in harvest.posts.iter_rows(named=True)]

"""Takes chosen posts and profiles out of a service's answer, so that the rest reads as it did before."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import polars as pl

from groundswell.config.services import service_modules
from groundswell.errors import InputError
from groundswell.lake.posts import STAND_IN
from groundswell.sources.records.documents import Object, parsed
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


@dataclass(frozen=True)
class Rules:
    """What erasing must know of one service's answers. Every service's rules are tried on every answer."""

    subjects: Callable[[Object], list[Subject]] = lambda _: []
    """What one JSON object is, if it is this service's."""
    asked_about: Callable[[str], list[Subject]] = lambda _: []
    """The accounts that a request's address asks about."""
    echoes: Callable[[Object, IsErased], Sequence[str]] = lambda *_: ()
    """The fields in which a comment repeats its thread's first post, if that post is erased."""
    without: Callable[[bytes, IsErased], bytes | None] = lambda *_: None
    """For a body that is not plain JSON records. None if it is not this service's."""


@cache
def service_rules() -> dict[str, Rules]:
    return {service: module.RULES for service, module in service_modules("erasing").items()}


def subjects_in(body: bytes, read: Read | None = None) -> list[Subject]:
    """`read` is the mapping of a source that has no `Rules`."""
    found: list[Subject] = []

    def note(subject: Subject) -> bool:
        found.append(subject)
        return False

    without(body, note)
    return found + (posts_read(read, body) if read else [])


def without(body: bytes, is_erased: IsErased) -> bytes:
    """The body itself, if nothing in it is erased or its form is unknown."""
    for rules in service_rules().values():
        if (rest := rules.without(body, is_erased)) is not None:
            return rest
    return _json_without(body, lambda node: any(map(is_erased, _subjects(node))), is_erased)


def checked_without(body: bytes, is_erased: IsErased, read: Read | None) -> bytes | None:
    """With a source's own mapping, also drops the JSON objects that hold an erased id. None if that is not enough."""
    body = without(body, is_erased)
    if read is None or not (ids := {post.id for post in filter(is_erased, posts_read(read, body))}):
        return body

    def holds_id(node: Object) -> bool:
        return any(str(value) in ids for key, value in node.items() if key.lower() in ("id", "uri", "url", "guid"))

    body = _json_without(body, holds_id, is_erased, leaves_marker=False)
    with suppress(*MALFORMED, InputError):
        if not any(map(is_erased, subjects_of(read(body)))):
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
        echoes = [key for rules in service_rules().values() for key in rules.echoes(node, is_erased)]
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
    if found := [subject for rules in service_rules().values() for subject in rules.subjects(node)]:
        return found
    if _is_row(node):
        return [Subject(as_text(node["source"]), as_text(node["id"]), as_text(node.get("author")))]
    # A web search's result quotes the page that it found.
    return [Subject(url=as_text(node["url"]))] if "url" in node and "content" in node else []


def _is_reference(node: Object) -> bool:
    """Whether it only points to a Bluesky post, as a reply or a quote does. With no source, a deletion leaves it."""
    return str(node.get("uri")).startswith("at://") and "record" not in node and "value" not in node


def _is_row(node: Object) -> bool:
    """Whether it is a row of `posts`, as CC-NEWS pages hold them."""
    return "source" in node and "id" in node and "created_at" in node and "links" in node


def accounts_in_url(source: str, pattern: re.Pattern[str]) -> Callable[[str], list[Subject]]:
    """An `asked_about` for a service whose requests name an account as the pattern's group."""
    return lambda url: [Subject(source, author=name) for name in pattern.findall(unquote(url))]


def as_text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def posts_read(read: Read, body: bytes) -> list[Subject]:
    with suppress(*MALFORMED, InputError):
        return subjects_of(read(body))
    return []


def subjects_of(harvest: Harvest) -> list[Subject]:
    return [Subject(post["source"], post["id"], post.get("author")) for post in harvest.posts.iter_rows(named=True)]

"""Parses JSON documents, and finds or withholds the records in them wherever they are nested."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from groundswell.sources.records.harvest import BROKEN, NOT_POSTS, Basket, Harvest

Object = dict[str, Any]
Lines = Iterable[tuple[int, bytes]]
"""JSON documents, each with the line it starts on."""

NOT_JSON = "not JSON"
BLANK = "blank line"
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)


class Part(msgspec.Struct, gc=False):
    """Only the declared fields are decoded, which is what makes reading fast."""


def mended(document: bytes) -> bytes:
    """Services cut text in the middle of an emoji. The half that is left is not Unicode, and parsers refuse it."""
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], document)


def parsed(document: bytes, decode: Callable[[bytes], Any] = msgspec.json.decode) -> Any:
    try:
        return decode(document)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return decode(mended(document.decode(errors="replace").encode()))


def each_document(lines: Lines, basket: Basket, decode: Callable[[bytes], Any] = msgspec.json.decode) -> Iterator[Any]:
    for basket.line, document in lines:
        try:
            yield parsed(document, decode)
        except (msgspec.DecodeError, RecursionError) as error:
            reject_line(basket, document, error)


def is_json(document: bytes) -> bool:
    try:
        parsed(document)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def reject_line(basket: Basket, document: bytes, error: Exception) -> None:
    if isinstance(error, RecursionError) or is_json(document):
        basket.reject(BROKEN, error)
    else:
        basket.reject(NOT_JSON if document.strip() else BLANK, document[:200].decode(errors="replace").strip())


def harvest_nested(
    lines: Lines, is_record: Callable[[Object], bool], mapping: Callable[[Object, Basket], None]
) -> Harvest:
    """Maps the records in each document, whether it is one record, a page of them or a saved exchange."""
    basket = Basket()
    for document in each_document(lines, basket):
        records = list(found(document, is_record))
        basket.take(records, mapping)
        if not records:
            basket.skipped[NOT_POSTS] += 1
    return basket.harvest()


def found(node: Any, is_record: Callable[[Object], bool]) -> Iterator[Object]:
    """The outermost records, in order."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict) and is_record(node):
            yield node
        elif isinstance(node, dict | list):
            waiting += reversed(node.values() if isinstance(node, dict) else node)


def scrubbed(body: bytes, is_withheld: Callable[[Object], bool]) -> bytes | None:
    """The body with a marker in place of each withheld object, at any depth. None if it cannot be inspected."""

    def without(node: Any) -> Any:
        if isinstance(node, dict):
            return {"withheld": True} if is_withheld(node) else {key: without(child) for key, child in node.items()}
        return [without(child) for child in node] if isinstance(node, list) else node

    try:
        document = parsed(body)
        kept = without(document)
    except (msgspec.DecodeError, RecursionError):
        return None
    return body if kept == document else json.dumps(kept, ensure_ascii=False).encode()

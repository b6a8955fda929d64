"""Finds posts, events and profiles in archived requests and answers."""

import re
from urllib.parse import unquote

from groundswell.sources.bluesky import records
from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import Rules, Subject, as_text

ASKED_ABOUT = re.compile(r"[?&]actors?=([^&]+)")


def _subjects(node: Object) -> list[Subject]:
    if ("record" in node or "value" in node) and f"/{records.POST}/" in (uri := str(node.get("uri"))):
        return [Subject(records.SOURCE, uri, uri.removeprefix("at://").partition("/")[0])]
    if not (did := as_text(node.get("did"))):
        return []
    commit = node["commit"] if isinstance(node.get("commit"), dict) else node
    if "rkey" in commit:
        return [Subject(records.SOURCE, f"at://{did}/{commit.get('collection')}/{commit['rkey']}", did)]
    return [Subject(records.SOURCE, author=did)] if "handle" in node or "labels" in node else []


def _asked_about(url: str) -> list[Subject]:
    return [Subject(records.SOURCE, author=name) for name in ASKED_ABOUT.findall(unquote(url))]


RULES = Rules(_subjects, _asked_about)

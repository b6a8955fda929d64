"""Finds posts, events and profiles in archived requests and answers."""

import re

from groundswell.sources.bluesky import records
from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import Rules, Subject, accounts_in_url, as_text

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


RULES = Rules(_subjects, accounts_in_url(records.SOURCE, ASKED_ABOUT))

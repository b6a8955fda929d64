"""Finds stories, comments and accounts in archived requests and answers."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from groundswell.sources.hackernews import records
from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import IsErased, Rules, Subject, as_text

ASKED_ABOUT = re.compile(r"\bauthor_([^,&]+)")


def _subjects(node: Object) -> list[Subject]:
    return [Subject(records.SOURCE, str(node["objectID"]), as_text(node.get("author")))] if "objectID" in node else []


def _asked_about(url: str) -> list[Subject]:
    return [Subject(records.SOURCE, author=name) for name in ASKED_ABOUT.findall(unquote(url))]


def _echoes(node: Object, is_erased: IsErased) -> Sequence[str]:
    if (story := node.get("story_id")) and is_erased(Subject(records.SOURCE, str(story))):
        return "story_title", "story_url"
    return ()


RULES = Rules(_subjects, _asked_about, _echoes)

"""Finds stories, comments and accounts in archived requests and answers."""

import re
from collections.abc import Sequence

from groundswell.sources.hackernews import records
from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import IsErased, Rules, Subject, accounts_in_url, as_text

ASKED_ABOUT = re.compile(r"\bauthor_([^,&]+)")


def _subjects(node: Object) -> list[Subject]:
    return [Subject(records.SOURCE, str(node["objectID"]), as_text(node.get("author")))] if "objectID" in node else []


def _echoes(node: Object, is_erased: IsErased) -> Sequence[str]:
    if (story := node.get("story_id")) and is_erased(Subject(records.SOURCE, str(story))):
        return "story_title", "story_url"
    return ()


RULES = Rules(_subjects, accounts_in_url(records.SOURCE, ASKED_ABOUT), _echoes)

"""Finds submissions, comments and accounts in archived requests and answers."""

import re
from collections.abc import Sequence

from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import IsErased, Rules, Subject, accounts_in_url, as_text
from groundswell.sources.reddit import records

ASKED_ABOUT = re.compile(r"/user/([\w-]+)/")


def _subjects(node: Object) -> list[Subject]:
    if not records.is_thing(node):
        return []
    kind = "t1" if node.get("title") is None else "t3"
    return [Subject(records.SOURCE, f"{kind}_{node.get('id')}", as_text(node.get("author")))]


def _echoes(node: Object, is_erased: IsErased) -> Sequence[str]:
    if (link := node.get("link_id")) and is_erased(
        Subject(records.SOURCE, str(link), as_text(node.get("link_author")))
    ):
        return "link_title", "link_author", "link_url", "link_permalink"
    return ()


RULES = Rules(_subjects, accounts_in_url(records.SOURCE, ASKED_ABOUT), _echoes)

"""Finds statuses and accounts in archived requests and answers."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from groundswell.sources.mastodon import records
from groundswell.sources.records.documents import Object
from groundswell.sources.records.erasing import Rules, Subject, as_text
from groundswell.sources.records.harvest import MALFORMED

ASKED_ABOUT = re.compile(r"(?:[?&]acct=|/accounts/)([^&/?]+)")


def _subjects(node: Object) -> list[Subject]:
    if records.is_status(node):
        return [Subject(records.SOURCE, as_text(node.get("uri")), _account_name(node["account"]))]
    if "acct" in node and "followers_count" in node:
        return [Subject(records.SOURCE, author=_account_name(node))]
    return []


def _account_name(account: Any) -> str | None:
    with suppress(*MALFORMED):
        return records.Account(account["acct"], url=account.get("url")).name
    return None


def _asked_about(url: str) -> list[Subject]:
    names, host = ASKED_ABOUT.findall(unquote(url)), urlsplit(url).netloc
    return [Subject(records.SOURCE, author=name if "@" in name else f"{name}@{host}") for name in names]


RULES = Rules(_subjects, _asked_about)

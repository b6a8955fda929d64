"""Saved answers of Twitter's APIs, its compliance notices, and an account's own archive."""

import re

from groundswell.errors import InputError
from groundswell.sources.records.formats import JsonFormat, json_with
from groundswell.sources.twitter import records

ACCOUNT_ARCHIVE = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")


def _tweets_of_archive(name: str, script: bytes) -> bytes:
    """Each file of it is a script that assigns one array. Most hold what is private, such as messages."""
    _, kind, content = ACCOUNT_ARCHIVE.split(script, maxsplit=1)
    if kind not in (b"tweets", b"tweet"):
        raise InputError(
            f"{name} is the part '{kind.decode()}' of a Twitter account's archive. "
            "Only its tweets can be ingested: name data/tweets.js alone."
        )
    return content.rstrip(b"; \r\n")


FORMATS = [
    JsonFormat(
        "Twitter archive", lambda _, head: bool(ACCOUNT_ARCHIVE.match(head)), records.harvest, _tweets_of_archive
    ),
    JsonFormat("Twitter v1.1", json_with(r'"id_str" : "', r'"(user|delete)" : \{'), records.harvest),
    JsonFormat(
        "Twitter notices",
        json_with(
            r'"(user_(un)?(delete|protect|suspend)|(user_|status_)?withheld|user_profile_modification|scrub_geo'
            r'|tweet_edit|(un)?drop|delete)" : \{',
            r'"(timestamp_?[mM]s|event_at)" : ',
        ),
        records.harvest,
    ),
    JsonFormat(
        "Twitter v2",
        json_with(
            r'"(__twarc|public_metrics)" : \{|"edit_history_tweet_ids" : \[|"delete" : \{ "tweet"'
            r'|"id" : "\d+" , "action" : "|"data" : [\[{](?s:.*)"(author_id|newest_id)" : "\d'
        ),
        records.harvest,
    ),
]

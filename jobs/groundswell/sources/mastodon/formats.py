"""Saved statuses."""

from groundswell.sources.mastodon import records
from groundswell.sources.records.formats import JsonFormat, json_with

FORMATS = [
    JsonFormat(
        "Mastodon",
        json_with(r'"acct" : "', r'"account" : \{|"statuses" : \['),
        records.harvest,
    )
]

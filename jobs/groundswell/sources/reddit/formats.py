"""Saved listings, and dumps."""

from groundswell.sources.records.formats import JsonFormat, json_with
from groundswell.sources.reddit import records

FORMATS = [
    JsonFormat(
        "Reddit",
        json_with(r'"created_utc" : "?\d', r'"(subreddit_id|link_id)" : "t\d_|"is_self" : [tf]|"kind" : "t[13]"'),
        records.harvest,
    )
]

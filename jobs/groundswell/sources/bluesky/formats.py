"""Saved Jetstream events, and saved answers of the API."""

from groundswell.sources.bluesky import jetstream, records
from groundswell.sources.records.formats import JsonFormat, json_with

FORMATS = [
    JsonFormat(
        "Jetstream",
        json_with(r'"time_us" : \d|"\$type" : "network\.bsky\.jetstream\.', r'"did" : "did:'),
        jetstream.harvest,
    ),
    JsonFormat(
        "Bluesky",
        json_with(r'"uri" : "at:', r'"record" : \{', r'"author" : \{'),
        records.harvest,
    ),
]

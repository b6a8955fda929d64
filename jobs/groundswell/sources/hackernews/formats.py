"""Saved answers of the API."""

from groundswell.sources.hackernews import records
from groundswell.sources.records.formats import JsonFormat, json_with

FORMATS = [JsonFormat("Hacker News", json_with(r'"objectID" : "', r'"created_at_i" : \d'), records.harvest)]

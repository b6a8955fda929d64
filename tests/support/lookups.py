"""Rows of `archive_lookups` that pass its gate."""

ARCHIVE = "http://archive.example/cdx"


def lookup_row(url, state, at):
    answer = {"captured_at": at, "archive": ARCHIVE} if state == "archived" else {"reason": "no capture"}
    return {"url": url, "state": state, "since": at, "asked": [ARCHIVE], "checked_at": at, "n_lookups": 1} | answer

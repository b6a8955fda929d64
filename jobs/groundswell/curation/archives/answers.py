"""What an archive holds for one address at one time, whether a WARC record or an index told of it."""

import re
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote

from groundswell.text.urls.web import web_url

ADDRESS = re.compile(r"(?i:https?://(?:www\d*\.)?)([^/?#]+)([^?#]*)\??([^#]*)")
# Of no bytes at all, as a redirect has.
EMPTY_DIGEST = "3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
EMPTY_BODY = "its body is empty"


class Answer(NamedTuple):
    key: str
    url: str
    at: datetime
    status: int | None
    is_revisit: bool = False
    is_indexed: bool = False
    """It comes from an index, which tells less than the record would."""
    digest: str | None = None
    location: str | None = None
    """Where it sends a browser."""
    fault: str | None = None
    """Why its body is not the whole page."""
    title: str | None = None
    """Kept only for a short page, whose title may show it to be a wall or a soft 404."""


def page_key(url: str) -> str | None:
    """What the spellings that replay tools take for one address share. None unless it is http(s).

    It is stricter than `url_key`: a page's mobile or AMP view does not replay in its place.
    """
    if not (parts := ADDRESS.match(url if url.isascii() else web_url(url) or "")):
        return None
    host, path, query = parts.groups("")
    host = host.lower().removesuffix(":80").removesuffix(":443")
    query = query and "?" + "&".join(sorted(query.split("&")))
    key = host + path.removesuffix("/") + query
    return unquote(key, errors="backslashreplace") if "%" in key else key


def plain_digest(digest: str | None) -> str | None:
    return digest.rpartition(":")[2] if digest and digest != "-" else None

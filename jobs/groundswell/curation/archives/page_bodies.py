"""What the body of a 200 answer shows: that it is the page, a way to another, or a stub."""

import html
import re

from groundswell.curation.archives.answers import EMPTY_BODY, Answer, page_key
from groundswell.curation.archives.known_texts import KnownText
from groundswell.pages.markup import HEAD_BYTES, refresh_url
from groundswell.pages.reading import HTML, read_content
from groundswell.stages.collections.links.texts import titled
from groundswell.stages.collections.links.verdicts import NOT_FOUND
from groundswell.stages.collections.links.visits import Visit
from groundswell.stages.collections.links.walls import TITLE as WALL_TITLE

TITLE = re.compile(rb"<title[^>]{0,200}>([^<]{1,300})<", re.IGNORECASE)
REFRESH = re.compile(rb"<meta[^>]{0,200}http-equiv\W{1,4}refresh", re.IGNORECASE)
# What can show something without any text.
MEDIA = re.compile(rb"<(?:script|img|svg|video|audio|i?frame|embed|object|canvas)\b", re.IGNORECASE)
_UNSHOWN = b"|".join(rb"<%s\b.*?(?:</%s[^<>]*>|\Z)" % (name, name) for name in (b"title", b"style"))
UNSHOWN = re.compile(rb"(?:\s|%s|<[^<>]*>|&nbsp;|\xef\xbb\xbf)*+" % _UNSHOWN, re.IGNORECASE | re.DOTALL)
LONGEST_STUB = 1 << 13
BLANK = "the page is empty"
LACKS_TEXT = "it lacks most of the text that the lake has of this page, as a paywall or an error page does"


def with_content(
    answer: Answer, body: bytes, content_type: str, refresh: str = "", known: KnownText | None = None
) -> Answer:
    """Adds what shows that a page is not the article. Reading its text is slow, so only a suspect is read."""
    if not (body.strip() or refresh):
        return answer._replace(fault=EMPTY_BODY)
    if body.startswith(b"%PDF-"):
        return answer
    is_blank = "html" in content_type.lower() and UNSHOWN.fullmatch(body) and not MEDIA.search(body)
    if not (refresh or is_blank or _is_suspect(body) or (known and not known.is_shown_by(body))):
        return answer
    content, onward = read_content(body, content_type, answer.url), refresh_url(body, content_type, refresh, answer.url)
    page = Visit((answer.url,), answer.status, title=content.title, text=content.text, refresh_url=onward)
    location = page.onward if page_key(page.onward or "") != answer.key else None
    lacks_text = known and content.media_type == HTML and not content.error and known.is_missing_from(page)
    title = (_title(body) if _has_telling_title(body) else content.title) if page.is_short else None
    fault = BLANK if is_blank else LACKS_TEXT if lacks_text else None
    return answer._replace(location=location, title=title, fault=fault)


def _is_suspect(body: bytes) -> bool:
    may_lead_on = REFRESH.search(body, 0, HEAD_BYTES) or (len(body) <= LONGEST_STUB and b"location" in body)
    # A title in an older encoding cannot be judged until the page is read.
    return bool(may_lead_on) or _has_telling_title(body) or "\ufffd" in _title(body)


def _has_telling_title(body: bytes) -> bool:
    title = _title(body)
    return titled(title, NOT_FOUND) or titled(title, WALL_TITLE)


def _title(body: bytes) -> str:
    found = TITLE.search(body, 0, HEAD_BYTES)
    return " ".join(html.unescape(found[1].decode(errors="replace")).split()) if found else ""

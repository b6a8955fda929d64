"""Decides from a visit whether a link is alive, unread or rejected, and which address stands for it."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urlsplit

from groundswell.stages.collections.links.locales import is_locale
from groundswell.stages.collections.links.sightings import NOT_PUBLIC
from groundswell.stages.collections.links.texts import likeness, titled, words
from groundswell.stages.collections.links.visits import Visit
from groundswell.stages.collections.links.walls import before_wall, is_wall_address, looks_like_wall
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import registered_domain
from groundswell.text.urls.keys import url_key

GONE = {404, 410}
PASSING = {408, 425, 429}
NOT_FOUND = re.compile(
    r"(?:(?:error|http) )?404(?: error)?|(?:(?:error )?404 )?(?:sorry,? )?(?:(?:this|that|the) )?"
    r"(?:(?:page|file|article|story|content|post|video) )?"
    r"(?:(?:was |is )?not found|(?:can ?not|can.t|could not) be found)"
    r"|(?:this )?(?:page|article|story|content) (?:does ?n.t exist|no longer exists|is no longer available)"
    r"|seite nicht gefunden|página no encontrada|page (?:introuvable|non trouvée)|página não encontrada"
    r"|(?:404 )?(?:pagina non trovata|pagina niet gevonden|страница не найдена|сторінку не знайдено|sayfa bulunamadı"
    r"|sidan (?:hittades inte|kunde inte hittas)|nie znaleziono strony|halaman tidak ditemukan|không tìm thấy trang"
    r"|(?:お探しの|指定された)?(?:ページ|記事)[がは]見つかりません(?:でした)?。?|页面(?:不存在|未找到)|找不到(?:页面|網頁|頁面)"
    r"|페이지를 찾을 수 없습니다|(?:عذر[اً]+،? )?(?:الصفحة (?:المطلوبة )?غير موجودة|لم يتم العثور على الصفحة)"
    r"|صفحه (?:مورد نظر )?(?:یافت|پیدا) نشد|הדף לא נמצא|पेज नहीं मिला)",
    re.IGNORECASE,
)
HOME = re.compile(r"[^/?#]+(?:/(?:home|(?P<locale>[a-z]{2}(?:[-_][a-zA-Z]{2})?)))?")
SAME_PAGE_FROM, SAME_ARTICLE_FROM = 0.8, 0.6
WALL = "a consent, login or robot check stands in front of it"
FORGOTTEN = "it leads to a page of an author who was forgotten"


@dataclass(frozen=True)
class Verdict:
    state: Literal["alive", "unread", "rejected"]
    url: str
    reason: str | None = None
    is_passing: bool = False
    """Another try may show more."""


def judge(visit: Visit, unknown_page: Visit | None) -> Verdict:
    """`unknown_page` is what the site that answered gives for a path that cannot exist."""
    url = _crawlable(visit.url)
    if visit.error == FORGOTTEN:
        return Verdict("rejected", _crawlable(visit.hops[0]), FORGOTTEN)
    if before := before_wall(visit):
        return Verdict("unread", _crawlable(before), WALL)
    if visit.status is None:
        if (visit.error or "").startswith(NOT_PUBLIC):
            return Verdict("rejected", _crawlable(visit.hops[0]), NOT_PUBLIC)
        return Verdict("unread", url, visit.error, visit.is_passing)
    if not visit.is_success:
        reason = f"the server answered with status {visit.status}"
        if visit.status in GONE:
            return Verdict("rejected", url, reason)
        return Verdict("unread", url, reason, visit.status in PASSING or visit.status >= 500)
    if visit.onward:
        return Verdict("unread", _crawlable(visit.onward), "it refreshes to one page after another")
    if looks_like_wall(visit):
        if is_wall_address(visit.hops[0]):
            return Verdict("rejected", url, "it is a consent or login page")
        # Nothing tells whether the last address is the page's or the wall's, so the link keeps its own.
        return Verdict("unread", _crawlable(visit.hops[0]), WALL)
    return _missing(visit, unknown_page) or Verdict("alive", url)


def needs_probe(visit: Visit) -> bool:
    return visit.is_success and visit.is_html and not is_home(visit.url) and not before_wall(visit)


def claimed_canonical(visit: Visit) -> str | None:
    """The address that a page calls its own, if that is another and could be true."""
    claim = visit.canonical_url and crawl_url(visit.canonical_url)
    # A page's route is not sent to its server, which therefore cannot speak for it.
    if not claim or claim == _crawlable(visit.url) or "#" in visit.url or is_wall_address(claim):
        return None
    return None if is_home(claim) and url_key(claim) != url_key(visit.url) else claim


def is_same_article(visit: Visit, other: Visit) -> bool:
    """Whether a canonical page, which was fetched to find out, has what the page that named it has."""
    if visit.is_short and visit.title != other.title:
        return False
    return bool(visit.title or visit.text) and likeness({*words(visit.text)}, {*words(other.text)}) >= SAME_ARTICLE_FROM


def is_home(url: str) -> bool:
    home = HOME.fullmatch(url_key(_crawlable(url)))
    return home is not None and (not home["locale"] or is_locale(home["locale"]))


def _crawlable(url: str) -> str:
    return crawl_url(url) or url


def _site(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return registered_domain(parts.hostname or ""), parts.port


def _missing(visit: Visit, unknown_page: Visit | None) -> Verdict | None:
    """A soft 404 keeps the address that was asked of its site, or all of a site's dead links would become one."""
    asked = next(hop for hop in visit.hops if _site(hop) == _site(visit.url))
    url = _crawlable(asked)
    if is_home(asked):
        return None
    if visit.is_short and titled(visit.title, NOT_FOUND):
        return Verdict("rejected", url, "soft 404: the page says that it was not found")
    if is_home(visit.url):
        return Verdict("rejected", url, "soft 404: it redirects to the home page")
    if not unknown_page or not unknown_page.is_success or not _is_same_page(visit, unknown_page):
        return None
    if url_key(url) == url_key(_crawlable(unknown_page.url)):
        return None  # It is where the site sends lost readers, and was asked for by name.
    is_shell = not visit.text or "#" in asked or (visit.is_short and "javascript" in visit.text.lower())
    if is_shell:
        return Verdict("unread", url, "its site builds its pages with scripts")
    return Verdict("rejected", url, "soft 404: its site gives the same page for any address")


def _is_same_page(one: Visit, other: Visit) -> bool:
    """An error page often repeats the address that was asked for, so the words of both are left out."""
    echoes = {word for visit in (one, other) for hop in visit.hops for word in words(unquote(hop))}
    titles, texts = (
        [{*words(text)} - echoes for text in pair] for pair in ((one.title, other.title), (one.text, other.text))
    )
    return titles[0] == titles[1] and likeness(*texts) >= SAME_PAGE_FROM

"""Recognises the consent, login and robot checks that stand in front of a page."""

import re
from urllib.parse import unquote, urlsplit

from groundswell.stages.collections.links.texts import titled
from groundswell.stages.collections.links.visits import Visit
from groundswell.text.urls.keys import url_key

_NAMES = r"(?:cookie|privacy)[-_]?(?:consent|wall|gate|notice)|(?:collect|gdpr)?[-_]?consent|gdpr|zustimmung"
_NAMES += r"|(?:service)?log[-_]?[io]n|sign[-_]?(?:in|up)|sso|oauth2?|authorize|authwall|checkpoint|paywall|captcha"
ADDRESS = re.compile(
    rf"^https?://(?:consent|guce|myprivacy|login|signin|auth|sso|accounts)\.[^./]+\.|^[^?#]*[^/]/(?:{_NAMES})(?:\.\w+)?/?(?:[?#;]|$)",
    re.IGNORECASE,
)
TITLE = re.compile(
    r"(?:please )?(?:log|sign) ?(?:in|on)(?: required| or sign up| to (?:continue|read|view|your account).*)?"
    r"|subscribe to (?:continue|read).*|before you continue.*|we (?:value|care about) your privacy"
    r"|(?:cookie |privacy )?consent|cookie (?:settings|notice|wall)|your privacy choices"
    r"|just a moment|attention required|access denied|are you a (?:robot|human)|verify (?:that )?you are (?:a )?human"
    r"|anmelden|bevor sie .* weitergehen|connexion|avant de continuer|iniciar sesión|antes de continuar",
    re.IGNORECASE,
)
SHORTEST_RETURN_PATH = 6


def is_wall_address(url: str) -> bool:
    return ADDRESS.search(url) is not None


def looks_like_wall(visit: Visit) -> bool:
    return visit.is_short and titled(visit.title, TITLE)


def before_wall(visit: Visit) -> str | None:
    """The last address before the wall that a link was sent to, or None if it met none."""
    hops = visit.hops
    if len({url_key(hop) for hop in hops}) == 1:
        return None
    is_wall = [
        False,
        *(is_wall_address(hop) or _promises_return(hop, hops[:place]) for place, hop in enumerate(hops[1:], 1)),
    ]
    # A site may pass a reader through its sign-in and on to the page.
    if not is_wall[-1]:
        return None
    return next(hop for hop, is_one in zip(reversed(hops), reversed(is_wall), strict=True) if not is_one)


def _promises_return(url: str, earlier: tuple[str, ...]) -> bool:
    """A wall by any name carries the page to go back to. A moved page may too, but then under other names."""
    returns = re.findall(
        r"[?&](?:next|continue|return\w*|redirect\w*|callback\w*|dest\w*|goto)=([^&]+)", url, re.IGNORECASE
    )
    paths = [path for hop in earlier if len(path := unquote(urlsplit(hop).path)) >= SHORTEST_RETURN_PATH]
    return any(path in unquote(unquote(value)) for value in returns for path in paths)

"""What a decision is about: one page in any spelling, or a domain with its subdomains."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from groundswell.errors import InputError
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.keys import url_key
from groundswell.text.urls.web import web_url

BARE_DOMAIN = re.compile(r"(?:\*?\.)?((?:[^\W_][\w-]*\.)+[^\W_][\w-]*)\.?")
WWW = re.compile(r"^www\d?\.(?=[^.]+\.)")


@dataclass(frozen=True)
class Target:
    kind: Literal["url", "domain"]
    target: str
    target_key: str


def target_of(text: str, *, as_domain: bool = False) -> Target:
    """A bare host name is a domain, and anything with a scheme or a path is a page, unless `as_domain`."""
    text = text.strip()
    bare = BARE_DOMAIN.fullmatch(text)
    url = web_url(f"http://{bare[1]}") if bare else crawl_url(text)
    if url is None or re.search(r"\shttps?://", text):
        shown = re.sub(r"(?<=//)[^/]*@", "", text)[:100]
        raise InputError(f"{shown!r} is not one web address or one domain.")
    if bare or as_domain:
        host = WWW.sub("", host_of(url))
        return Target("domain", host, f"*.{host}")
    return Target("url", url, url_key(url))


def host_of(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")

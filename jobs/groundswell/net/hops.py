"""One step of a request: the URL and headers that really go out, and how a redirect changes them."""

import base64
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from urllib.parse import quote, unquote, urlencode, urlsplit

from yarl import URL

from groundswell.net.errors import RefusedError
from groundswell.net.messages import Request
from groundswell.net.secrets import SECRET_HEADER, USERINFO, Secrets, redacted
from groundswell.text.urls.web import web_url


@dataclass(frozen=True, repr=False)
class Hop:
    request: Request
    url: URL
    credentials: dict[str, str]
    secrets: Secrets

    @classmethod
    def first(cls, request: Request) -> Self:
        address = web_url(request.url)
        if address is None:
            raise RefusedError(redacted(request.url), "it is not an http or https URL")
        if request.params:
            address += ("&" if "?" in address else "?") + urlencode(request.params, doseq=True, quote_via=quote)
        credentials = {name: value for name, value in request.headers.items() if SECRET_HEADER.search(name)}
        passwords = []
        if USERINFO.match(address, address.index("//") + 2):
            parts = urlsplit(address)
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            credentials["Authorization"] = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
            passwords.append(password or user)
        credentials.update(request.credentials)
        return cls(request, _sendable(address), credentials, Secrets(address, request.kind, credentials, passwords))

    @cached_property
    def shown(self) -> str:
        """The URL as it may be stored and printed."""
        return self.secrets.text(str(self.url))

    def headers(self) -> dict[str, str]:
        plain = {name: value for name, value in self.request.headers.items() if not SECRET_HEADER.search(name)}
        earlier = self.request.earlier
        # An ETag means something only at the URL that gave it.
        conditions = self.request.validators.headers() if earlier is None or earlier.url == self.shown else {}
        return {**plain, **conditions, **self.credentials}

    def redirected(self, status: int, location: str) -> Self:
        address = web_url(quote(location, safe=ASCII, errors="surrogateescape"), str(self.url))
        if address is None:
            raise RefusedError(self.shown, "it redirects to something that is not an http or https URL")
        request = self.request if status in (307, 308) else replace(self.request, method="GET", data=None)
        url = _sendable(address)
        if (url.scheme, url.raw_host, url.port) == (self.url.scheme, self.url.raw_host, self.url.port):
            return replace(self, request=request, url=url)
        if request.data is not None:
            raise RefusedError(self.shown, "it redirects a POST to another origin")
        return replace(self, request=request, url=_sendable(self.secrets.withheld_from(address)), credentials={})


ASCII = "".join(map(chr, range(32, 127)))


def _sendable(address: str) -> URL:
    # Marked as encoded, or yarl would rewrite escapes and so ask for another page.
    scheme, _, rest = address.partition("//")
    authority, slash, path = rest.partition("/")
    return URL(f"{scheme}//{authority.rpartition('@')[2]}{slash}{path}", encoded=True)

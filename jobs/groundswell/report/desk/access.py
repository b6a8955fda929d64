"""Who may use the desk, and under which name."""

import os
import re
import secrets
from dataclasses import dataclass
from hmac import compare_digest
from urllib.parse import urlsplit

from flask import abort, redirect, request, session
from werkzeug import Response

from groundswell.curation.review.changes import curator_name
from groundswell.errors import SettingsError

SECRET_VARIABLE, SHORTEST_SECRET = "GROUNDSWELL_DESK_SECRET", 20
LOOPBACK = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    secret: str
    curator_header: str | None = None
    public_url: str | None = None

    @classmethod
    def of(cls, curator_header: str | None, public_url: str | None) -> "Access":
        secret = os.environ.get(SECRET_VARIABLE) or secrets.token_urlsafe(24)
        if len(secret) < SHORTEST_SECRET:
            raise SettingsError(f"{SECRET_VARIABLE} needs at least {SHORTEST_SECRET} characters.")
        # The server drops a header with an underscore, since it could pass for one with a hyphen.
        if curator_header is not None and not re.fullmatch(r"[A-Za-z0-9-]+", curator_header):
            raise SettingsError("A header's name has letters, digits and hyphens, as X-Forwarded-User does.")
        if public_url is not None and not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[^?#\s]*)?", public_url):
            raise SettingsError("The public address looks like https://desk.library.example/.")
        return cls(secret, curator_header, public_url and public_url.rstrip("/") + "/")

    @property
    def hosts(self) -> list[str]:
        """A request for any other is refused. Otherwise a site could point its own name at this machine."""
        return [LOOPBACK, "localhost", *filter(None, [urlsplit(self.public_url or "").hostname])]

    def admit(self) -> Response | None:
        """Runs before every request. The secret comes once in a link, or each time from a proxy."""
        in_link = request.method == "GET" and "token" in request.args
        given = request.args["token"] if in_link else getattr(request.authorization, "token", None)
        if _is_same(given, self.secret):
            session.setdefault("form_key", secrets.token_urlsafe(24))
        elif "form_key" not in session:
            abort(403, "Open the link that `groundswell serve` printed. A link from an earlier start no longer works.")
        if self.curator_header and not request.headers.get(self.curator_header, "").strip():
            abort(403, f"The sign-in proxy did not send your name in the header {self.curator_header}.")
        if request.method == "POST" and not self._is_from_own_page():
            abort(403, "Nothing was changed, because the form is not from this desk, or is from an earlier start.")
        # The secret leaves the address bar.
        return redirect("./") if in_link else None

    def curator(self) -> str:
        if not self.curator_header:
            return curator_name(session.get("curator"))
        # WSGI gives a header's bytes as Latin-1, and proxies send UTF-8.
        sent = request.headers[self.curator_header]
        try:
            return curator_name(sent.encode("latin-1").decode())
        except UnicodeError:
            return curator_name(sent)

    def _is_from_own_page(self) -> bool:
        """A page that sends no referrer has the origin `null`."""
        origin = request.headers.get("Origin", "null")
        return (
            _is_same(request.form.get("form_key"), session["form_key"])
            and request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
            and (origin in ("null", request.host_url.rstrip("/")) or (self.public_url or "").startswith(f"{origin}/"))
        )


def _is_same(given: str | None, secret: str) -> bool:
    return compare_digest((given or "").encode(), secret.encode())

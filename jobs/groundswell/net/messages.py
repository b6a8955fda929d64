"""What goes to the client and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from multidict import CIMultiDictProxy

from groundswell.net.errors import StatusError
from groundswell.warc.writer import Capture

Params = Mapping[str, str | int | Sequence[str]]


@dataclass(frozen=True)
class Validators:
    """What makes a request conditional. The answer is 304, with no body, if nothing has changed."""

    etag: str | None = None
    last_modified: str | None = None

    def headers(self) -> dict[str, str]:
        pairs = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in pairs.items() if value}


@dataclass(frozen=True, repr=False)
class Request:
    url: str
    params: Params = field(default_factory=dict)
    """Added to the URL's query. A list repeats its name."""
    method: Literal["GET", "POST"] = "GET"
    """A POST is how one signs in, so neither it nor its answer is archived."""
    data: Mapping[str, str] | bytes | None = None
    """A mapping is sent as a form."""
    headers: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, str] = field(default_factory=dict)
    """Secret headers, such as Authorization. They go to the URL's own origin and nowhere else."""
    kind: Literal["api", "page"] = "api"
    """A page obeys robots.txt and goes to warc/pages/. Anything else goes to warc/api/."""
    source: str = "other"
    """Names the folder under warc/api/."""
    validators: Validators = Validators()
    is_archived: bool = True
    """If not, a failed exchange is left out too, since its address may name people."""
    scrub: Callable[[bytes], bytes | None] | None = None
    """Turns a 2xx body into what may be archived. If it returns None or raises, nothing is."""
    delay_seconds: float | None = None
    """In place of net.api_delay_seconds, for a service with a pace of its own."""
    earlier: Capture | None = None
    """The last capture of this page. If the page is unchanged, a revisit record points to it."""


@dataclass(frozen=True)
class Response:
    url: str
    """After redirects, and without secrets."""
    status: int
    headers: CIMultiDictProxy[str] = field(repr=False)
    body: bytes = field(repr=False)
    """Decompressed. Empty for a download."""
    fetched_at: datetime
    links: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The Link header: an absolute URL for each `rel`."""
    capture: Capture | None = None
    """Where the body is archived."""
    redirects: tuple[str, ...] = ()
    """The URLs that led here, from the one asked for."""
    moved_to: str | None = None
    """Where the permanent redirects at the start of those lead."""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def validators(self) -> Validators:
        etag, modified = (self.headers.get(name, "") for name in ("ETag", "Last-Modified"))
        return Validators(*(value if value and value.isascii() else None for value in (etag, modified)))

    def raise_for_status(self) -> Self:
        """Passes 2xx and 304."""
        if not self.is_success and self.status != 304:
            raise StatusError(self.url, self.status)
        return self

"""Settings of the HTTP client."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from groundswell.config.hosts import checked_host_rule
from groundswell.config.section import CommaSeparated, Duration, Section


def _fit_for_a_header(contact: str) -> str:
    if not (contact.isascii() and contact.isprintable()):
        raise ValueError("it goes in an HTTP header, so give just an email address or URL, in ASCII and on one line")
    return contact


class NetSettings(Section):
    contact: Annotated[str, AfterValidator(_fit_for_a_header)] = ""
    """An email address or URL at which site owners can reach you. It is sent in the User-Agent header."""

    allow_hosts: Annotated[tuple[Annotated[str, AfterValidator(checked_host_rule)], ...], CommaSeparated] = ()
    """Hosts that may be fetched although they are not public: `name`, `name:port`, an address or a network."""

    connections: int = Field(200, ge=1)
    """Requests in flight over all hosts. A host gets one at a time."""

    page_delay_seconds: float = Field(1.0, ge=0)
    """The least time between two page requests to one host. A longer `Crawl-delay` in robots.txt wins."""

    api_delay_seconds: float = Field(0.4, ge=0)
    """The least time between two API or feed requests to one host."""

    retries: int = Field(3, ge=0, le=20)
    """Further tries after a failed connection, a cut body, throttling or a server error."""

    backoff_seconds: float = Field(1.0, ge=0)
    """The wait before the first retry. It doubles each time."""

    max_wait: Duration = timedelta(minutes=2)
    """The longest wait for a throttled host. If it asks for more, the request fails and says until when."""

    timeout_seconds: float = Field(30.0, gt=0)
    """The time allowed for one request and its whole answer. For a download, the longest silence."""

    max_redirects: int = Field(10, ge=0)
    """Redirects followed for one request."""

    max_body_mb: float = Field(32, gt=0)
    """The largest answer, before and after decompression."""

    max_download_mb: float = Field(4096, gt=0)
    """The largest file that a source may download."""

    warc_file_mb: float = Field(1000, gt=0)
    """The size at which a WARC file is closed and the next begun."""

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * 1e6)

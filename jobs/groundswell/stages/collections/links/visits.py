"""What one attempt at a link showed."""

from dataclasses import dataclass
from datetime import datetime

from groundswell.stages.collections.links.texts import words

FEW_WORDS = 150


@dataclass(frozen=True)
class Visit:
    hops: tuple[str, ...]
    """The link, and each address that it led to."""
    status: int | None = None
    error: str | None = None
    """Why there was no answer."""
    is_passing: bool = False
    """Whether that error may be gone later."""
    is_html: bool = False
    title: str | None = None
    text: str | None = None
    published_at: datetime | None = None
    canonical_url: str | None = None
    refresh_url: str | None = None

    @property
    def url(self) -> str:
        return self.hops[-1]

    @property
    def is_success(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def is_short(self) -> bool:
        return len(words(self.text)) < FEW_WORDS

    @property
    def onward(self) -> str | None:
        """An article may also refresh: to reload itself, or to send browsers without scripts away."""
        is_stub = self.is_success and self.is_short and self.refresh_url not in self.hops
        return self.refresh_url if is_stub else None

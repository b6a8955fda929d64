"""What exists in the simulated world. It is also the truth that a run's results can be checked against."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Role = Literal["everyday", "good", "copy", "spam", "dead", "soft_404", "walled", "witnessed", "off_topic"]
SOCIAL, SHORTENER, ENCYCLOPEDIA, SEARCH = "social", "short", "encyclopedia", "search"


@dataclass(frozen=True)
class Account:
    handle: str
    followers: int
    following: int
    is_indexable: bool = True
    hides_follows: bool = False


@dataclass(frozen=True)
class Status:
    id: int
    created_at: datetime
    author: Account
    text: str
    about: str
    """The name of its event or kind of noise, or `chatter`."""
    link: str | None
    parent: "Status | None"
    visibility: str
    likes: int
    shares: int

    @property
    def may_be_kept(self) -> bool:
        return self.visibility == "public" and self.author.is_indexable


@dataclass(frozen=True)
class Draft:
    """A status that is posted only after the timeline has been crawled."""

    author: Account
    text: str
    about: str
    link: str | None
    visibility: str


@dataclass(frozen=True)
class Site:
    name: str
    followers: int = 0
    """Those of its account. A site that has any also has a feed."""
    hides_missing_pages: bool = False
    asks_consent: bool = False

    @property
    def handle(self) -> str:
        return f"sim_{self.name.replace('-', '_')}"


@dataclass(frozen=True)
class Page:
    site: str
    title: str
    published_at: datetime
    text: str = ""
    role: Role = "good"
    shares: int = 0

    @property
    def path(self) -> str:
        return "/" + "-".join(re.findall(r"\w+", self.title.lower().replace("'", "")))


@dataclass(frozen=True)
class Event:
    name: str
    town: str
    start: datetime
    pages: list[Page]
    encyclopedia: str | None
    """The title of its article, if it has one yet."""


@dataclass
class World:
    port: int
    start: datetime
    end: datetime
    sites: dict[str, Site]
    pages: list[Page] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    accounts: dict[str, Account] = field(default_factory=dict)
    statuses: list[Status] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    follows: set[tuple[str, str]] = field(default_factory=set)
    """The handles of follower and followee. As on a real server, these are only some of those that a profile counts."""
    short_links: dict[str, str] = field(default_factory=dict)
    """The target of each path at the shortener."""

    @property
    def hosts(self) -> dict[str, str]:
        """The name behind each `host:port`."""
        return {self.host(name): name for name in (SOCIAL, SHORTENER, ENCYCLOPEDIA, SEARCH, *self.sites)}

    def next_id(self, time: datetime) -> int:
        """As on Mastodon, an id is the time in milliseconds followed by 16 bits."""
        return int(time.timestamp() * 1000) << 16 | len(self.statuses) % (1 << 16)

    def post_drafts(self, now: datetime) -> None:
        while self.drafts:
            draft = vars(self.drafts.pop(0))
            self.statuses.append(Status(self.next_id(now), now, parent=None, likes=0, shares=0, **draft))

    def host(self, name: str) -> str:
        return f"{name}.localhost:{self.port}"

    def url(self, name: str, path: str = "") -> str:
        return f"http://{self.host(name)}{path}"

    def page_url(self, page: Page) -> str:
        return self.url(page.site, page.path)

    def profile_url(self, handle: str) -> str:
        return self.url(SOCIAL, f"/@{handle}")

    def status_url(self, status: Status) -> str:
        return f"{self.profile_url(status.author.handle)}/{status.id}"

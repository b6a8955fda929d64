"""Settings of ranking authors, and of fetching and tracking them."""

from datetime import timedelta
from typing import Literal, Self

from pydantic import Field, model_validator

from groundswell.config.section import Duration, Section

Method = Literal["witness", "masir", "pagerank", "hits", "eigenvector"]


class MasirWeights(Section):
    recency: float = Field(default=0.38, ge=0, le=1e6)
    """The weight in `masir` of how soon the author first posted. `groundswell voices --refit` fits all six."""

    place: float = Field(default=0.02, ge=0, le=1e6)
    """Its weight of the share of the author's locations inside the area."""

    follower_recency: float = Field(default=0.21, ge=0, le=1e6)
    """Its weight of how soon the author's followers first posted."""

    follower_interest: float = Field(default=0.10, ge=0, le=1e6)
    """Its weight of how many of them posted."""

    followee_recency: float = Field(default=0.23, ge=0, le=1e6)
    """Its weight of how soon the accounts that the author follows first posted."""

    followee_interest: float = Field(default=0.04, ge=0, le=1e6)
    """Its weight of how many of them posted."""

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one weight must be above 0")
        return self


class VoiceSettings(Section):
    method: Method = "witness"
    """How a collection's authors are ranked. A change of any setting of this section ranks them again."""

    radius_km: float = Field(default=300, ge=10, le=20_000)
    """For `witness`, how far from the epicentre counts as local when a collection has no area."""

    weights: MasirWeights = MasirWeights()


class TrackingSettings(Section):
    top: int = Field(default=175, ge=0)
    """Authors whose new posts are tracked for each open collection, from the top of `voices`."""

    max_requests: int = Field(default=240, ge=0)
    """Requests for authors in one crawl, over all collections and services. With 0, none is fetched or tracked."""

    time_limit: Duration = timedelta(minutes=2)
    """After this long, fetching begins no further request, and nor does tracking. The next crawl continues."""

    every: Duration = timedelta(minutes=10)
    """The least time between two reads of a tracked author's posts."""

    refresh: Duration = timedelta(days=1)
    """The least time before an author's followers, followees or history are fetched again."""

    history: Duration = timedelta(days=2)
    """How far back an author's posts are read. Nothing from before the collection's start is stored."""

    max_posts: int = Field(default=80, ge=1)
    """Posts after which one read of an author stops."""

    max_follows: int = Field(default=400, ge=0)
    """Accounts after which a list of followers or followees is cut. With 0, no list is fetched."""

    max_links: int = Field(default=10, ge=0)
    """Of a tracked author's links in posts that seem off topic, how many a day are judged by their page."""

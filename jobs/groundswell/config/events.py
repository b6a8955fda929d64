"""Settings of event tracking. They are pinned to a stream."""

from datetime import timedelta

from pydantic import Field

from groundswell.config.section import Duration, Section


class EventSettings(Section):
    threshold: float = Field(default=1.0, gt=0)
    """The strength that lists an event, as a multiple of the stream's own level. Raise it for fewer events."""

    over_after: Duration = Field(default=timedelta(hours=12), ge=timedelta(minutes=1), le=timedelta(days=90))
    """The shortest lull that ends an event. One with many posts outlasts a longer lull, up to five days."""

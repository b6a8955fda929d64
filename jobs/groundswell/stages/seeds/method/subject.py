"""What a list of links is ranked for."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Subject:
    query: str = ""
    start: datetime | None = None
    """When the event began. Without it, the list's earliest time stands in."""
    epicentre: tuple[float, float] | None = None
    """Latitude and longitude."""
    reference_text: str = ""
    """What a relevant page resembles. Without it, the links that match the query stand in."""

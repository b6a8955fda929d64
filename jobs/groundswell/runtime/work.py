"""How a stage describes what it has still to do."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Work:
    start: datetime
    end: datetime
    n_posts: int | None
    reason: str

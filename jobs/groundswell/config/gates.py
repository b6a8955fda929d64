"""Settings of the gates, and bounds on a window's posts. They decide no result, so they are not pinned."""

from datetime import timedelta
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from groundswell.config.section import Duration, Section


class GateSettings(Section):
    expectations: Path | None = None
    """A folder of [your own expectations](gates.md#your-own-expectations): `TABLE.json` or `TABLE/NAME.json`."""

    keep_results_for: Duration = Field(timedelta(days=7), le=timedelta(days=36_500))
    """How long `maintain` keeps the result of a validation. The latest of each table always stays."""


class VolumeSettings(Section):
    min_posts: int | None = Field(default=None, ge=0, le=10**12)
    """A window that has ended with fewer posts is [held](gates.md#volume-checks)."""

    max_posts: int | None = Field(default=None, ge=0, le=10**12)
    """A window with more posts is held."""

    max_fall: float | None = Field(default=None, gt=1, le=10**6)
    """A window that has ended with fewer posts than the usual number divided by this is held."""

    max_rise: float | None = Field(default=None, gt=1, le=10**6)
    """A window with more posts than the usual number times this is held. Real events surge too, so set it high."""

    history: int = Field(default=7, ge=1, le=90)
    """The usual number is the median of this many earlier windows at the same time of day."""

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.max_posts is not None and (self.min_posts or 0) > self.max_posts:
            raise ValueError("volume.min_posts must be at most volume.max_posts")
        return self

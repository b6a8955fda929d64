"""Keeps a lake small and fast, and takes off its disk what was deleted, forgotten or kept long enough."""

from groundswell.ops.maintenance.flow import maintain
from groundswell.ops.maintenance.forgetting import forget, forgotten_authors, lift
from groundswell.ops.maintenance.tally import Tally

__all__ = ["Tally", "forget", "forgotten_authors", "lift", "maintain"]
